#include "lang/machine/function.h"

#include "lang/machine/module.h"

namespace xetal {

Closure::Closure(machine::Code& code, std::vector<Value> captures)
    : Function(FunctionForm::closure, static_cast<uint32_t>(code.parameters.size())),
      code(&code),
      owner(Value::share(*code.module)),
      captures(std::move(captures)) {}

const core::Expr& Closure::lambda() const { return *code->source; }

const Value* free_variable(const Value& closure, core::BindingId binding) {
  const auto& given = closure.as<Closure>();
  const machine::Code& code = *given.code;
  if (code.own_name == binding) return given.origin.is_object() ? &given.origin : &closure;
  for (size_t i = 0; i < code.captures.size(); ++i) {
    if (code.captures[i].binding == binding) return &given.unapplied().captures[i];
  }
  const machine::Globals& globals = *code.globals;
  return binding < globals.size() && globals[binding] ? &*globals[binding] : nullptr;
}

}  // namespace xetal
