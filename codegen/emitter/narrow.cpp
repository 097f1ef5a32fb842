#include "codegen/emitter/narrow.h"

#include <bit>

#include "ir/kir/ops.h"
#include "ir/passes/cost.h"
#include "lang/diagnostics/diagnostic.h"

namespace xetal::codegen {
namespace {

using kir::Scalar;
using kir::Value;
using xir::Node;
using xir::Op;
using xir::ScalarOp;

bool can_be_narrow(const xir::Graph& graph, const Node& node) {
  if (node.can_fail || node.item == xir::Item::real) return false;
  switch (node.op) {
    case Op::constant:
    case Op::select:
    case Op::view:
    case Op::reshape:
    case Op::concat: return true;
    case Op::reduce:
      return node.regions.empty() && xir::is_unrolled(graph, node, false) && node.scalar != ScalarOp::idiv &&
             node.scalar != ScalarOp::mod && node.scalar != ScalarOp::pow;
    case Op::map:
      if (node.scalar != ScalarOp::idiv && node.scalar != ScalarOp::mod) return node.scalar != ScalarOp::pow;
      return graph[node.operands[1]].op == Op::constant && graph[node.operands[1]].number > 0;
    default: return false;
  }
}

/// By a positive constant, which the back end turns into a multiplication.
Value floored(kir::Builder& out, ScalarOp op, Value dividend, Value divisor) {
  const Scalar type = out.type_of(dividend);
  const int64_t number = *out.constant_bits(divisor);
  if (std::has_single_bit<uint64_t>(number)) {
    return op == ScalarOp::mod ? out.bit_and(dividend, out.integer(number - 1, type))
                               : out.op(kir::Op::shift_right,
                                        {dividend, out.integer(std::countr_zero<uint64_t>(number), type)});
  }
  const Value truncated = out.div(dividend, divisor);
  const Value rest = out.sub(dividend, out.mul(truncated, divisor));
  const Value rounded_up = out.lt(rest, out.integer(0, type));
  return op == ScalarOp::mod ? out.select(rounded_up, out.add(rest, divisor), rest)
                             : out.sub(truncated, out.convert(rounded_up, type));
}

Value arithmetic(kir::Builder& out, ScalarOp op, Value a, Value b) {
  switch (op) {
    case ScalarOp::add: return out.add(a, b);
    case ScalarOp::sub: return out.sub(a, b);
    case ScalarOp::mul: return out.mul(a, b);
    case ScalarOp::min: return out.min(a, b);
    case ScalarOp::max: return out.max(a, b);
    case ScalarOp::neg: return out.op(kir::Op::neg, {a});
    case ScalarOp::abs: return out.op(kir::Op::abs, {a});
    case ScalarOp::idiv:
    case ScalarOp::mod: return floored(out, op, a, b);
    default: internal_error("an op has no narrow form: " + std::string(xir::name(op)));
  }
}

}  // namespace

Scalar type_holding(xir::Interval range) {
  for (const Scalar type : {Scalar::i8, Scalar::i16, Scalar::i32}) {
    const int64_t bound = int64_t{1} << (kir::bit_width(type) - 1);
    if (range.within({-bound, bound - 1})) return type;
  }
  return Scalar::i64;
}

Scalar working_type_of(const FusedGraph& fused, const xir::Group& group) {
  Scalar widest = fused.schedule.device.is_cpu ? Scalar::i8 : Scalar::i64;
  for (const auto* nodes : {&group.members, &group.reads}) {
    for (const NodeId id : *nodes) {
      const Node& node = fused.graph[id];
      if (node.item == xir::Item::real || (nodes == &group.members && !can_be_narrow(fused.graph, node)))
        return Scalar::i64;
      widest = std::max(widest, type_holding(node.range));
      if (fused.buffers[id] && node.rank() > 0)
        widest = std::max(widest, fused.plan[*fused.buffers[id]].item);
    }
  }
  return widest;
}

Value write_narrow_op(kir::Builder& out, Scalar type, ScalarOp op, std::span<const Operand> operands) {
  const Value a = out.convert(operands.front().value, type);
  const Value b = out.convert(operands.back().value, type);
  switch (op) {
    case ScalarOp::eq:
    case ScalarOp::same: return out.eq(a, b);
    case ScalarOp::ne: return out.ne(a, b);
    case ScalarOp::lt: return out.lt(a, b);
    case ScalarOp::le: return out.le(a, b);
    case ScalarOp::gt: return out.lt(b, a);
    case ScalarOp::ge: return out.le(b, a);
    case ScalarOp::to_boolean: return out.ne(a, out.integer(0, type));
    default: return out.convert(arithmetic(out, op, a, b), Scalar::i64);
  }
}

}  // namespace xetal::codegen
