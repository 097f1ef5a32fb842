#include "lang/types/mismatch.h"

#include <fmt/core.h>

#include <algorithm>

#include "lang/types/spelling.h"

namespace xetal::types {
namespace {

using core::Expr;
using core::Form;

/// An application without its arguments and subscripts.
struct Callee {
  const Expr* function;
  int arguments;
};

Callee callee(const Expr& expr) {
  Callee found{&expr, 0};
  for (;; found.function = found.function->children[0].get()) {
    const Form form = found.function->form;
    if (form != Form::apply && form != Form::apply2 && form != Form::axes) return found;
    found.arguments += static_cast<int>(found.function->children.size()) - 1;
  }
}

/// Lowering names the arguments of trains and the values of patterns itself.
bool is_written(const core::Binding& binding) { return !binding.name.starts_with('%'); }

void add_label(Diagnostic& diagnostic, Span span, std::string text) {
  const auto same = [&](const Label& label) { return label.span == span && label.text == text; };
  if (span.placed() && std::none_of(diagnostic.labels.begin(), diagnostic.labels.end(), same)) {
    diagnostic.labels.push_back({span, std::move(text)});
  }
}

constexpr const char* surplus_hint =
    "a value stands where a function is needed: look for an extra argument, or a function that lacks its "
    "quote";

}  // namespace

std::optional<Builtin> called_builtin(const Expr& expr) {
  const Callee found = callee(expr);
  if (found.function->form != Form::builtin || found.arguments != info(found.function->builtin).arity)
    return {};
  return found.function->builtin;
}

std::string Explainer::with_article(Type type) {
  type = store_.resolve(type);
  if (store_.is_variable(type)) return describe_type(store_, type);
  const std::string text = spell_type(store_, type);
  if (store_.tag(type) == Tag::function) return "a function " + text;
  if (store_.tag(type) == Tag::tuple) return "a tuple " + text;
  return (std::string_view("EIO").find(text[0]) == std::string_view::npos ? "a " : "an ") + text;
}

/// Says so if the built-in's result has the same type at every call; otherwise empty.
std::string Explainer::fixed_result(std::optional<Builtin> builtin) {
  if (!builtin) return "";
  const Type result = store_.final_result(builtin_type(store_, *builtin, statement_level));
  if (!store_.variables(result).empty()) return "";
  return fmt::format("`{}` always gives {}", info(*builtin).name, with_article(result));
}

void Explainer::label_origin(Diagnostic& diagnostic, core::BindingId binding) {
  const BindingType& origin = typing_.bindings[binding];
  const std::string reason = fixed_result(origin.made_by);
  add_label(diagnostic, origin.value,
            fmt::format("`{}` gets its type here{}{}", bindings_[binding].name, reason.empty() ? "" : ": ",
                        reason));
}

/// Says what a value is and why, unless its type is still open.
void Explainer::label(Diagnostic& diagnostic, Typed value) {
  if (!store_.variables(value.type).empty()) return;
  const Expr& expr = *value.expr;
  const std::string type = with_article(value.type);
  std::string text = fixed_result(called_builtin(expr));
  if (expr.form == Form::literal && std::holds_alternative<double>(expr.literal)) {
    text = "a Float literal";
  } else if (expr.form == Form::literal && std::holds_alternative<int64_t>(expr.literal)) {
    text = "a whole-number literal, here " + type;
  } else if (expr.form == Form::literal && std::holds_alternative<std::u32string>(expr.literal)) {
    text = "a string, whose items are Char";
  } else if (expr.form == Form::variable) {
    const core::Binding& binding = bindings_[expr.binding];
    if (!is_written(binding)) return;
    if (binding.kind == core::BindingKind::parameter) {
      text = fmt::format("the parameter `{}` is used as {}", binding.name, type);
    } else {
      text = fmt::format("`{}` is {}", binding.name, type);
      label_origin(diagnostic, expr.binding);
    }
  }
  add_label(diagnostic, expr.span, text.empty() ? "this is " + type : text);
}

std::string Explainer::hint(const Clash& clash) {
  const Tag expected = store_.tag(clash.expected);
  const Tag found = store_.tag(clash.found);
  const auto between = [&](Tag one, Tag other) {
    return (expected == one && found == other) || (expected == other && found == one);
  };
  const auto asks_for = [&](Type type, Classes wanted) {
    return store_.is_variable(type) && (store_.classes(type) & wanted) != 0;
  };
  if (between(Tag::integer, Tag::real)) {
    return "nothing converts by itself: `f_loat` turns an Int into a Float, and `f_loor` or `c_eiling` goes "
           "back";
  }
  if (found == Tag::real && asks_for(clash.expected, class_truthy)) {
    return "a Float is not a truth value or a count: compare it, as in `x != 0`, or round it with `f_loor`";
  }
  if (expected == Tag::real && (found == Tag::boolean || asks_for(clash.found, class_truthy))) {
    return "a truth value counts as an Int but never as a Float: put `f_loat` before it";
  }
  if (found == Tag::character && asks_for(clash.expected, class_num)) {
    return "text is not a number: leave out the quotes, or read it with `n_umbers`";
  }
  if (found == Tag::box) return "`d_isclose` takes the value out of a box";
  if (expected == Tag::box) return "`e_nclose` makes a box of a value";
  if (found == Tag::function) {
    return "a function stands where a value is needed: supply its missing argument, or quote it as an "
           "operand";
  }
  if (expected == Tag::function) return surplus_hint;
  if (found == Tag::tuple && expected != Tag::tuple)
    return "take a tuple apart with a pattern, as in `(a, b) := t`";
  return "";
}

Diagnostic Explainer::start(const Clash& clash, Span span) {
  Diagnostic diagnostic;
  diagnostic.span = span;
  diagnostic.code = clash.infinite ? "infinite-type" : "type-mismatch";
  diagnostic.message =
      clash.infinite ? "this needs a type that contains itself" : describe_clash(store_, clash);
  return diagnostic;
}

void Explainer::raise(Diagnostic diagnostic, const Clash& clash) {
  if (clash.infinite) {
    diagnostic.notes.emplace_back(
        "no function can take or return itself, and no box or tuple can hold its own type");
  } else if (std::string text = hint(clash); diagnostic.hints.empty() && !text.empty()) {
    diagnostic.hints.push_back(std::move(text));
  }
  throw Failure(std::move(diagnostic));
}

void Explainer::plain(const Clash& clash, Span span) { raise(start(clash, span), clash); }

void Explainer::note_function(Diagnostic& diagnostic, Typed function) {
  const Expr* head = callee(*function.expr).function;
  if (head->form == Form::builtin) {
    diagnostic.notes.push_back(
        fmt::format("`{}` has type {}", info(head->builtin).name, info(head->builtin).type));
  } else if (head->form == Form::variable && is_written(bindings_[head->binding])) {
    diagnostic.notes.push_back(
        fmt::format("`{}` has type {}", bindings_[head->binding].name,
                    spell_scheme(store_, typing_.bindings[head->binding].scheme.type)));
  } else if (function.expr->form == Form::lambda) {
    diagnostic.notes.push_back("the function has type " + spell_type(store_, function.type));
  } else {
    label(diagnostic, function);
  }
}

void Explainer::application(const Clash& clash, const Expr& call, Typed function,
                            std::span<const Typed> arguments) {
  Diagnostic diagnostic = start(clash, call.span);
  for (const Typed& argument : arguments) label(diagnostic, argument);
  if (!clash.infinite) {
    note_function(diagnostic, function);
    const bool surplus = store_.arrows(function.type) < arguments.size();
    if (surplus && store_.tag(clash.found) == Tag::function) diagnostic.hints.emplace_back(surplus_hint);
  }
  raise(std::move(diagnostic), clash);
}

void Explainer::condition(const Clash& clash, Typed condition) {
  Diagnostic diagnostic = start(clash, condition.expr->span);
  label(diagnostic, condition);
  diagnostic.notes.emplace_back("the condition of a guard is a Bool, or an Int that is 0 or 1");
  raise(std::move(diagnostic), clash);
}

void Explainer::branches(const Clash& clash, Typed result, Typed rest) {
  Diagnostic diagnostic = start(clash, rest.expr->span);
  add_label(diagnostic, result.expr->span, "the guard gives " + with_article(result.type));
  if (rest.expr->form == Form::variable) label(diagnostic, rest);
  diagnostic.notes.emplace_back("a guard and the statements after it must give one type");
  raise(std::move(diagnostic), clash);
}

void Explainer::pattern(const Clash& clash, const Expr& part, Type whole) {
  Diagnostic diagnostic = start(clash, part.span);
  const Expr& source = *part.children[0];
  if (source.form == Form::variable && typing_.bindings[source.binding].value != part.span) {
    add_label(diagnostic, typing_.bindings[source.binding].value, "this is " + with_article(whole));
  }
  diagnostic.notes.emplace_back("a pattern has one name, or `_`, for each part of a tuple");
  raise(std::move(diagnostic), clash);
}

void Explainer::assignment(const Clash& clash, core::BindingId binding, Typed value) {
  Diagnostic diagnostic = start(clash, value.expr->span);
  label(diagnostic, value);
  label_origin(diagnostic, binding);
  diagnostic.notes.push_back(fmt::format("`{}` is {}, and a mutable variable keeps its type",
                                         bindings_[binding].name,
                                         with_article(typing_.bindings[binding].scheme.type)));
  raise(std::move(diagnostic), clash);
}

void Explainer::definition(const Clash& clash, core::BindingId binding, Typed value, Span first_use) {
  Diagnostic diagnostic = start(clash, value.expr->span);
  const std::string& name = bindings_[binding].name;
  add_label(diagnostic, first_use, fmt::format("`{}` is first used here", name));
  diagnostic.notes.push_back(fmt::format("`{}` is used as {} but defined as {}", name,
                                         with_article(typing_.bindings[binding].scheme.type),
                                         with_article(value.type)));
  diagnostic.notes.emplace_back("a name has one type until its definition is complete");
  raise(std::move(diagnostic), clash);
}

}  // namespace xetal::types
