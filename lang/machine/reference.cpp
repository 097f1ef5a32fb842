#include "lang/machine/reference.h"

#include <vector>

#include "lang/machine/interpreter.h"

namespace xetal {

Value run_reference(World& world, const Call& call, const Force& force) {
  const Value function = Value::make<BuiltinFunction>(call.builtin, call.axes, call.result_hint);
  return apply_reference(world, function, call.arguments, call.site, force);
}

Value apply_reference(World& world, const Value& function, std::span<const Value> arguments,
                      const CallSite& site, const Force& force) {
  std::vector<Value> copies(arguments.begin(), arguments.end());
  return machine::Interpreter({.world = world, .force = &force}, site).run(function, copies);
}

}  // namespace xetal
