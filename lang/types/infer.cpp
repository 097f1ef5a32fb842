#include "lang/types/infer.h"

#include <algorithm>
#include <unordered_map>

#include "lang/diagnostics/diagnostic.h"
#include "lang/types/generalise.h"
#include "lang/types/mismatch.h"
#include "lang/types/spelling.h"

namespace xetal::types {
namespace {

using core::BindingId;
using core::Expr;
using core::Form;

class Inference {
 public:
  Inference(const core::Bindings& bindings, Typing& typing)
      : bindings_(bindings), typing_(typing), store_(typing.store), explainer_(bindings, typing) {
    typing.bindings.resize(bindings.size());
  }

  Type statement(core::Statement& statement) {
    const Type first_made = store_.size();
    Type type = 0;
    switch (statement.kind) {
      case core::StatementKind::print: type = infer(*statement.value); break;
      case core::StatementKind::bind: type = definition(statement.binding, *statement.value); break;
      case core::StatementKind::assign: type = assignment(statement.binding, *statement.value); break;
    }
    group_.push_back({&statement, type, first_made, store_.size()});
    if (awaited_.empty()) {
      close_group(group_, bindings_, typing_);
      group_.clear();
    }
    return type;
  }

  void finish() {
    if (!awaited_.empty()) {
      const auto earlier = [](const auto& a, const auto& b) { return a.second.order < b.second.order; };
      const auto& [binding, use] = *std::min_element(awaited_.begin(), awaited_.end(), earlier);
      fail("undefined-name", "`" + bindings_[binding].name + "` is never defined", use.span);
    }
    close_entry(store_);
  }

 private:
  struct EarlyUse {
    Type order;
    Span span;
  };

  Type fresh(Classes classes = 0) { return store_.variable(classes, level_); }

  void declare(BindingId binding, Type type) { typing_.bindings[binding] = {true, {type, {}}}; }

  /// Infers a binding's value, and reconciles it with any uses that came first, its own included.
  Type definition(BindingId binding, Expr& value) {
    const Type type = infer(value);
    if (const BindingType& early = typing_.bindings[binding]; early.known) {
      if (const auto clash = store_.unify(early.scheme.type, type)) {
        const auto use = awaited_.find(binding);
        explainer_.definition(*clash, binding, {&value, type},
                              use == awaited_.end() ? Span{} : use->second.span);
      }
      awaited_.erase(binding);
    }
    typing_.bindings[binding] = {true, {type, {}}, value.span, called_builtin(value)};
    return type;
  }

  Type assignment(BindingId binding, Expr& value) {
    const Type type = infer(value);
    const Type held = known_type(binding, value.span);
    if (const auto clash = store_.unify(held, type)) explainer_.assignment(*clash, binding, {&value, type});
    return held;
  }

  /// A name that is used before its definition has one type until then.
  Type known_type(BindingId binding, Span use) {
    if (!typing_.bindings[binding].known) {
      if (bindings_[binding].unresolved) core::fail_unresolved(bindings_[binding], use);
      const Type type = store_.variable(0, statement_level);
      declare(binding, type);
      awaited_.emplace(binding, EarlyUse{type, use});
    }
    return typing_.bindings[binding].scheme.type;
  }

  Type infer(Expr& expr) {
    switch (expr.form) {
      case Form::literal: return expr.index = literal(expr.literal);
      case Form::array: return strand(expr);
      case Form::tuple: return tuple(expr);
      case Form::part: return part(expr);
      case Form::variable: return variable(expr);
      case Form::builtin: return expr.index = builtin_type(store_, expr.builtin, level_);
      case Form::axes: return expr.index = infer(*expr.children[0]);
      case Form::lambda: return lambda(expr);
      case Form::apply:
      case Form::apply2: return application(expr);
      case Form::let: let(expr); return infer(*expr.children[1]);
      case Form::assign: assignment(expr.binding, *expr.children[0]); return infer(*expr.children[1]);
      case Form::conditional: return conditional(expr);
      case Form::no_match: return fresh();
    }
    internal_error("inference met an unknown form");
  }

  Type literal(const core::Literal& literal) {
    if (std::holds_alternative<int64_t>(literal)) return fresh(class_num);
    if (std::holds_alternative<double>(literal)) return base(Tag::real);
    return base(std::holds_alternative<core::Unit>(literal) ? Tag::unit : Tag::character);
  }

  Type strand(Expr& expr) {
    const Type items = fresh();
    for (core::ExprPtr& item : expr.children) {
      if (const auto clash = store_.unify(items, infer(*item))) explainer_.plain(*clash, item->span);
    }
    return items;
  }

  Type tuple(Expr& expr) {
    std::vector<Type> parts;
    parts.reserve(expr.children.size());
    for (core::ExprPtr& part : expr.children) parts.push_back(infer(*part));
    return store_.compound(Tag::tuple, parts);
  }

  bool is_tuple_of(Type type, uint32_t count) {
    return store_.tag(type) == Tag::tuple && store_.part_count(type) == count;
  }

  Type part(Expr& expr) {
    Expr& source = *expr.children[0];
    if (source.form == Form::variable && !typing_.bindings[source.binding].scheme.quantified.empty()) {
      // Instantiating the whole of a generic tuple for each of its parts would take quadratic time.
      const Type generic = store_.resolve(typing_.bindings[source.binding].scheme.type);
      if (is_tuple_of(generic, expr.count)) {
        const Scheme scheme = generalise(store_, store_.part(generic, expr.index), level_);
        return store_.instantiate(scheme, level_);
      }
    }
    Type whole = store_.resolve(infer(source));
    if (!is_tuple_of(whole, expr.count)) {
      std::vector<Type> parts(expr.count);
      for (Type& part : parts) part = fresh();
      const Type pattern = store_.compound(Tag::tuple, parts);
      if (const auto clash = store_.unify(pattern, whole)) explainer_.pattern(*clash, expr, whole);
      whole = pattern;
    }
    return store_.part(whole, expr.index);
  }

  Type variable(Expr& expr) {
    const Type type = known_type(expr.binding, expr.span);
    const Scheme& scheme = typing_.bindings[expr.binding].scheme;
    expr.index = scheme.quantified.empty() ? 0 : store_.size();
    return scheme.quantified.empty() ? type : store_.instantiate(scheme, level_);
  }

  Type lambda(Expr& expr) {
    const Type parameter = expr.unit_parameter ? base(Tag::unit) : fresh();
    declare(expr.binding, parameter);
    return store_.function(parameter, infer(*expr.children[0]));
  }

  Type application(Expr& expr) {
    const size_t count = expr.children.size();
    Typed parts[3];
    for (size_t i = 0; i < count; ++i) parts[i] = {expr.children[i].get(), infer(*expr.children[i])};
    const Type result = fresh();
    Type call = result;
    for (size_t i = count - 1; i > 0; --i) call = store_.function(parts[i].type, call);
    if (const auto clash = store_.unify(parts[0].type, call)) {
      explainer_.application(*clash, expr, parts[0], std::span(parts + 1, count - 1));
    }
    return result;
  }

  void let(Expr& expr) {
    Expr& value = *expr.children[0];
    const bool is_function = defines_function(bindings_[expr.binding], value);
    if (is_function) ++level_;
    if (expr.recursive) declare(expr.binding, fresh());
    const Type type = definition(expr.binding, value);
    if (is_function) typing_.bindings[expr.binding].scheme = generalise(store_, type, --level_);
  }

  Type conditional(Expr& expr) {
    const Typed condition{expr.children[0].get(), infer(*expr.children[0])};
    if (const auto clash = store_.unify(fresh(class_truthy), condition.type))
      explainer_.condition(*clash, condition);
    const Typed result{expr.children[1].get(), infer(*expr.children[1])};
    const Typed rest{expr.children[2].get(), infer(*expr.children[2])};
    if (const auto clash = store_.unify(result.type, rest.type)) explainer_.branches(*clash, result, rest);
    return result.type;
  }

  const core::Bindings& bindings_;
  Typing& typing_;
  Store& store_;
  Explainer explainer_;
  Level level_ = statement_level;
  std::unordered_map<BindingId, EarlyUse> awaited_;
  std::vector<OpenStatement> group_;
};

/// A value that is generic in its conditions is shown with Bools for them.
Type shown_type(const Scheme& scheme, Store& store) {
  const Type first = store.size();
  const Type type = store.instantiate(scheme, statement_level);
  for (Type variable = first; variable < first + scheme.quantified.size(); ++variable) {
    if ((store.classes(variable) & class_truthy) != 0) store.settle(variable, Tag::boolean);
  }
  return type;
}

}  // namespace

std::vector<Type> infer(core::Program& program, const core::Bindings& bindings, Typing& typing) {
  Inference inference(bindings, typing);
  std::vector<Type> types;
  types.reserve(program.statements.size());
  for (core::Statement& statement : program.statements) {
    try {
      types.push_back(inference.statement(statement));
    } catch (Failure& failure) {
      if (!failure.diagnostic.span.placed()) failure.diagnostic.span = statement.span;
      throw;
    }
  }
  inference.finish();
  for (size_t i = 0; i < types.size(); ++i) {
    const core::Statement& statement = program.statements[i];
    if (statement.kind != core::StatementKind::bind || statement.value->form == Form::lambda) continue;
    const Scheme& scheme = typing.bindings[statement.binding].scheme;
    if (!scheme.quantified.empty()) types[i] = shown_type(scheme, typing.store);
  }
  return types;
}

}  // namespace xetal::types
