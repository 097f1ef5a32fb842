#pragma once

#include "lang/core/core.h"

/// Shorthands for making Core.
namespace xetal::core {

template <typename... Children>
ExprPtr make(Form form, Span span, Children... children) {
  auto expr = std::make_unique<Expr>();
  expr->form = form;
  expr->span = span;
  expr->children.reserve(sizeof...(children));
  (expr->children.push_back(std::move(children)), ...);
  return expr;
}

/// For the forms that have a `binding`.
template <typename... Children>
ExprPtr make(Form form, Span span, BindingId binding, Children... children) {
  ExprPtr expr = make(form, span, std::move(children)...);
  expr->binding = binding;
  return expr;
}

inline ExprPtr make_literal(Literal literal, Span span) {
  ExprPtr expr = make(Form::literal, span);
  expr->literal = std::move(literal);
  return expr;
}

inline ExprPtr make_builtin(Builtin builtin, Span span) {
  ExprPtr expr = make(Form::builtin, span);
  expr->builtin = builtin;
  return expr;
}

}  // namespace xetal::core
