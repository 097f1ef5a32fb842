#include "lang/machine/module.h"

#include <algorithm>

namespace xetal::machine {

using core::BindingId;
using core::BindingKind;
using core::Expr;
using core::Form;

Module::Module(std::shared_ptr<const core::Program> program, const core::Bindings& bindings,
               std::shared_ptr<Globals> globals, MachineOptions options)
    : program_(std::move(program)), bindings_(bindings), globals_(std::move(globals)), options_(options) {
  std::unordered_set<BindingId> defined;
  for (const core::Statement& statement : program_->statements) {
    survey(*statement.value, defined);
    if (statement.kind != core::StatementKind::bind) continue;
    defined.insert(statement.binding);
    note_definition(statement.binding, *statement.value);
  }
}

void Module::survey(const Expr& root, const std::unordered_set<BindingId>& defined) {
  struct Visit {
    const Expr* expr;
    bool in_lambda;
  };
  std::vector<Visit> waiting{{&root, false}};
  while (!waiting.empty()) {
    const auto [expr, in_lambda] = waiting.back();
    waiting.pop_back();
    if (expr->form == Form::variable || expr->form == Form::assign) {
      if (binding(expr->binding).kind == BindingKind::global &&
          (in_lambda || !defined.contains(expr->binding))) {
        late_bound_.insert(expr->binding);
      }
    } else if (expr->form == Form::let) {
      note_definition(expr->binding, *expr->children[0]);
    }
    const bool is_lambda = expr->form == Form::lambda;
    has_lazy_parameter_ |= is_lambda && expr->lazy;
    for (const core::ExprPtr& child : expr->children)
      waiting.push_back({child.get(), in_lambda || is_lambda});
  }
}

void Module::note_definition(BindingId id, const Expr& value) {
  if (value.form == Form::lambda && !binding(id).is_mutable) lambdas_.emplace(id, &value);
}

bool Module::is_late_bound(BindingId id) const {
  if (!options_.session) return late_bound_.contains(id);
  return binding(id).kind == BindingKind::global || binding(id).kind == BindingKind::top_level;
}

const Expr* Module::known_lambda(BindingId id) const {
  const auto found = lambdas_.find(id);
  return found != lambdas_.end() ? found->second : nullptr;
}

Code& Module::add_code(const Expr* source) {
  Code& code = *codes_.emplace_back(std::make_unique<Code>());
  code.module = this;
  code.globals = globals_.get();
  code.source = source;
  code.offer_interval = std::max(options_.calls_before_offer, 1U);
  code.calls_until_offer = options_.calls_before_offer;
  return code;
}

std::vector<const Expr*> parameters_of(const Expr& lambda) {
  std::vector<const Expr*> parameters{&lambda};
  for (const Expr* body = lambda.children[0].get(); body->form == Form::lambda && body->continues;
       body = body->children[0].get()) {
    parameters.push_back(body);
  }
  return parameters;
}

}  // namespace xetal::machine
