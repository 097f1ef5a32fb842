#include "ir/lower/families.h"

namespace xetal::lower {
namespace {

/// What a scalar function converts its arguments to.
enum class Takes : uint8_t { numbers, integers, reals, truths, anything };

struct ScalarRule {
  Builtin builtin;
  ScalarOp op;
  Takes takes;
};

constexpr ScalarRule scalar_rules[] = {
    {Builtin::add, ScalarOp::add, Takes::numbers},
    {Builtin::subtract, ScalarOp::sub, Takes::numbers},
    {Builtin::multiply, ScalarOp::mul, Takes::numbers},
    {Builtin::divide, ScalarOp::div, Takes::reals},
    {Builtin::div, ScalarOp::idiv, Takes::integers},
    {Builtin::mod, ScalarOp::mod, Takes::integers},
    {Builtin::pow, ScalarOp::pow, Takes::numbers},
    {Builtin::max, ScalarOp::max, Takes::numbers},
    {Builtin::min, ScalarOp::min, Takes::numbers},
    {Builtin::neg, ScalarOp::neg, Takes::numbers},
    {Builtin::abs, ScalarOp::abs, Takes::numbers},
    {Builtin::floor, ScalarOp::floor, Takes::numbers},
    {Builtin::ceiling, ScalarOp::ceil, Takes::numbers},
    {Builtin::to_float, ScalarOp::to_real, Takes::reals},
    {Builtin::exp, ScalarOp::exp, Takes::reals},
    {Builtin::log, ScalarOp::log, Takes::reals},
    {Builtin::sqrt, ScalarOp::sqrt, Takes::reals},
    {Builtin::expm1, ScalarOp::expm1, Takes::reals},
    {Builtin::log1p, ScalarOp::log1p, Takes::reals},
    {Builtin::sin, ScalarOp::sin, Takes::reals},
    {Builtin::cos, ScalarOp::cos, Takes::reals},
    {Builtin::atan, ScalarOp::atan, Takes::reals},
    {Builtin::tanh, ScalarOp::tanh, Takes::reals},
    {Builtin::erf, ScalarOp::erf, Takes::reals},
    {Builtin::erfc, ScalarOp::erfc, Takes::reals},
    {Builtin::equal, ScalarOp::eq, Takes::anything},
    {Builtin::not_equal, ScalarOp::ne, Takes::anything},
    {Builtin::less, ScalarOp::lt, Takes::anything},
    {Builtin::greater, ScalarOp::gt, Takes::anything},
    {Builtin::less_equal, ScalarOp::le, Takes::anything},
    {Builtin::greater_equal, ScalarOp::ge, Takes::anything},
    {Builtin::near, ScalarOp::near, Takes::reals},
    {Builtin::logical_and, ScalarOp::logical_and, Takes::truths},
    {Builtin::logical_or, ScalarOp::logical_or, Takes::truths},
    {Builtin::logical_not, ScalarOp::logical_not, Takes::truths},
};

constexpr bool rules_follow_builtins() {
  for (const BuiltinInfo& builtin : builtin_table) {
    const auto row = static_cast<size_t>(builtin.id);
    if (builtin.group == BuiltinGroup::scalar && scalar_rules[row].builtin != builtin.id) return false;
  }
  return true;
}
static_assert(rules_follow_builtins());

Item operand_item(Takes takes, Item given) {
  if (given == Item::real && (takes == Takes::integers || takes == Takes::truths)) refuse_arguments();
  switch (takes) {
    case Takes::reals: return Item::real;
    case Takes::truths: return Item::boolean;
    case Takes::anything: return given;
    case Takes::numbers:
    case Takes::integers: break;
  }
  return given == Item::real ? Item::real : Item::integer;
}

}  // namespace

Staged lower_scalar(const Lowering& call) {
  const ScalarRule& rule = scalar_rules[static_cast<size_t>(call.builtin)];
  xir::Builder& graph = call.graph;
  std::vector<NodeId> operands = {call.node(0)};
  if (call.arguments.size() == 2) {
    operands.push_back(call.node(1));
    const Shape shapes[] = {call.shape(operands[0]), call.shape(operands[1])};
    if (!shapes[0].empty() && !shapes[1].empty() && shapes[0] != shapes[1]) refuse_arguments();
    // With no items, not even a scalar beside them is checked.
    if (item_count(shapes[0]) == 0 || item_count(shapes[1]) == 0) {
      const bool is_real = graph[operands[0]].item == Item::real || graph[operands[1]].item == Item::real;
      operands.assign(2,
                      graph.zeros(is_real ? Item::real : Item::integer, shapes[shapes[0].empty() ? 1 : 0]));
    }
    if (rule.takes == Takes::numbers || rule.takes == Takes::anything)
      unify_items(graph, operands[0], operands[1]);
  }
  for (NodeId& operand : operands)
    operand = graph.cast(operand, operand_item(rule.takes, graph[operand].item));
  // What does not take the converted type has nothing left to do: f_loat of a Float, f_loor of an Int.
  if (!xir::result_item(rule.op, graph[operands[0]].item)) return call.stager.staged(operands[0]);
  return call.stager.staged(graph.map(rule.op, std::move(operands)));
}

}  // namespace xetal::lower
