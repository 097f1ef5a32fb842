// Lowering of expressions.

#include "lang/core/lower.h"

#include <fmt/core.h>

#include "lang/core/lowerer.h"
#include "lang/core/make.h"
#include "lang/text/utf8.h"

namespace xetal::core {
namespace {

using syntax::NodeKind;

/// Keeps Core shallow enough for every later pass to recurse over it.
constexpr size_t max_depth = 1024;

ExprPtr number(syntax::Number value, Span span) {
  return make_literal(std::visit([](auto n) { return Literal(n); }, value), span);
}

}  // namespace

ExprPtr Lowerer::expression(const Node& node) {
  ++train_size_;
  const Span span = node.span;
  switch (node.kind) {
    case NodeKind::number: return number(*node.token.number(), span);
    case NodeKind::string: return make_literal(decode_utf8(node.token.string_value()), span);
    case NodeKind::unit: return make_literal(Unit{}, span);
    case NodeKind::variable:
    case NodeKind::function: return name(node);
    case NodeKind::symbol: return make_builtin(*find_builtin(node.token.text), span);
    case NodeKind::argument:
    case NodeKind::applied_argument: return make(Form::variable, span, scopes_.argument(node));
    case NodeKind::strand: return compound(Form::array, node);
    case NodeKind::tuple: return compound(Form::tuple, node);
    case NodeKind::exponent: return exponent(node);
    case NodeKind::quote:
    case NodeKind::applied: return expression(node[0]);
    case NodeKind::monadic:
      if (node[0].token.text == "[]E_X") reject_erase(&node[1], span);
      return compound(Form::apply, node);
    case NodeKind::dyadic:
      return node[0].kind == NodeKind::train ? dyadic_train(node) : compound(Form::apply2, node);
    case NodeKind::repeat:
      return make(Form::apply, span,
                  make(Form::apply, span, make_builtin(Builtin::power, span), name(node[0])),
                  number(*node.token.number(), span));
    case NodeKind::operand: {
      ExprPtr operand = expression(node[0]);
      return make(Form::apply, span, expression(node[1]), std::move(operand));
    }
    case NodeKind::train: return monadic_train(node);
    case NodeKind::lambda: return lambda(node);
    case NodeKind::binding:
    case NodeKind::guard:
    case NodeKind::pattern:
    case NodeKind::wild:
    case NodeKind::unused:
    case NodeKind::lazy:
    case NodeKind::list: break;
  }
  internal_error("lowering met a node that is no expression");
}

ExprPtr Lowerer::plain_name(const Node& node) {
  const syntax::Token& token = node.token;
  if (token.name() == "[]E_X") reject_erase(nullptr, node.span);
  if (!token.is_system_name()) {
    if (const auto binding = scopes_.find(node)) return make(Form::variable, node.span, *binding);
  }
  if (const auto builtin = find_builtin(token.name())) return make_builtin(*builtin, node.span);
  return make(Form::variable, node.span, scopes_.unresolved(node));
}

ExprPtr Lowerer::name(const Node& node) {
  ExprPtr plain = plain_name(node);
  if (node.token.axes().empty()) return plain;
  const int arity = plain->form == Form::builtin ? info(plain->builtin).arity : 1;
  ExprPtr subscripted = make(Form::axes, node.span, std::move(plain));
  for (const char digit : node.token.axes()) subscripted->axes.push_back(digit - '0');
  subscripted->count = static_cast<uint32_t>(arity);
  return subscripted;
}

ExprPtr Lowerer::compound(Form form, const Node& node) {
  ExprPtr expr = make(form, node.span);
  expr->children.reserve(node.children.size());
  for (const Node* child : node.children) {
    ExprPtr item = expression(*child);
    if (form == Form::array && child->kind == NodeKind::string) {
      item = make(Form::apply, child->span, make_builtin(Builtin::enclose, child->span), std::move(item));
    }
    expr->children.push_back(std::move(item));
  }
  return expr;
}

ExprPtr Lowerer::exponent(const Node& node) {
  syntax::Number power = *node.token.number();
  if (const auto* whole = std::get_if<int64_t>(&power); whole && *whole < 0)
    power = static_cast<double>(*whole);
  const Span span = node.span;
  const auto length = static_cast<uint32_t>(node.token.text.size());
  const Span raised = span.end - span.begin > length ? Span{span.file, span.end - length, span.end} : span;
  return make(Form::apply2, span, make_builtin(Builtin::pow, raised), expression(node[0]),
              number(power, raised));
}

BindingId Lowerer::fresh(Span span, BindingKind kind) {
  return scopes_.anonymous(fmt::format("%{}", ++environment_.fresh_names), span, kind);
}

void Lowerer::descend(Span span) {
  if (++depth_ <= max_depth) return;
  fail("too-deep", fmt::format("more than {} parameters, local names and trains nest here", max_depth), span);
}

LoweredUnit Lowerer::run() {
  for (const Node* statement : unit_.tree.statements) top_level_statement(*statement);
  std::erase_if(result_.erased, [&](const std::string& name) {
    return find_top_level(name, unit_.id, environment_).has_value();
  });
  return std::move(result_);
}

LoweredUnit lower(const SourceUnit& unit, Environment& environment, Program& program) {
  return Lowerer(unit, environment, program).run();
}

}  // namespace xetal::core
