#include "lang/machine/application.h"

#include <algorithm>
#include <optional>

#include "lang/machine/module.h"

namespace xetal::machine {
namespace {

using core::Expr;
using core::Form;

bool is_application(const Expr& expr) { return expr.form == Form::apply || expr.form == Form::apply2; }

uint32_t arguments_in(const Expr& application) {
  return static_cast<uint32_t>(application.children.size() - 1);
}

/// How many arguments the function takes before it runs, if it is known to take them all strictly.
std::optional<uint32_t> strict_arity(const Expr& function, const Module& module) {
  if (function.form == Form::builtin) return info(function.builtin).arity;
  if (function.form == Form::axes && function.children[0]->form == Form::builtin) {
    return info(function.children[0]->builtin).arity;
  }
  const Expr* lambda = function.form == Form::lambda     ? &function
                       : function.form == Form::variable ? module.known_lambda(function.binding)
                                                         : nullptr;
  if (lambda == nullptr) return std::nullopt;
  const std::vector<const Expr*> parameters = parameters_of(*lambda);
  if (std::any_of(parameters.begin(), parameters.end(), [](const Expr* one) { return one->lazy; })) return {};
  return parameters.size();
}

}  // namespace

Application flatten_application(const Expr& application, const Module& module) {
  Application flat{&application};
  for (; is_application(*flat.function); flat.function = flat.function->children[0].get()) {
    flat.layers.push_back(flat.function);
    flat.argument_count += arguments_in(*flat.function);
  }
  std::reverse(flat.layers.begin(), flat.layers.end());
  const std::optional<uint32_t> arity = strict_arity(*flat.function, module);
  if (arity && flat.argument_count - arguments_in(application) < *arity) return flat;
  return {application.children[0].get(), {&application}, arguments_in(application), module.may_be_lazy()};
}

}  // namespace xetal::machine
