#include <algorithm>
#include <numeric>
#include <string>

#include "lang/machine/control.h"
#include "lang/machine/interpreter.h"
#include "lang/machine/operands.h"
#include "lang/primitives/primitives.h"
#include "lang/values/cells.h"
#include "lang/values/deferred.h"

namespace xetal::machine {
namespace {

/// Needs no items, so it forces nothing.
int64_t known_rank(const Value& value) {
  return value.is(Kind::deferred) ? static_cast<int64_t>(value.as<Deferred>().shape.size()) : rank_of(value);
}

/// Moves an axis, counted from 1. It is a call of `t_ranspose`, so that a domain can keep the array.
Value with_axis_moved(Interpreter& interpreter, Value array, int64_t from, int64_t to) {
  std::vector<int64_t> places(static_cast<size_t>(known_rank(array)));
  std::iota(places.begin(), places.end(), 1);
  places.erase(places.begin() + (to - 1));
  places.insert(places.begin() + (from - 1), to);
  Value arguments[] = {integer_vector(places), std::move(array)};
  arguments[0].as<Array>().describes_shape = true;
  return interpreter.primitive(Builtin::transpose, arguments);
}

void check_axes(const Value& function, const Axes& axes, int64_t rank) {
  const std::optional<Builtin> builtin = bare_builtin(function);
  if (axes.count > 1 && builtin != Builtin::reduce && builtin != Builtin::scan) {
    fail("axis", "several axes mean something only for rotate, reduce and scan");
  }
  for (const uint8_t axis : axes.list()) check_axis(axis, rank);
}

}  // namespace

Value with_subscript(Value function, const Axes& axes, uint32_t count) {
  const uint32_t missing = missing_arguments(function);
  if (missing >= std::max(count, 1U) && function.as<Function>().form == FunctionForm::builtin) {
    const auto& bare = function.as<BuiltinFunction>();
    if (bare.axes.empty()) {
      Value subscripted = Value::make<BuiltinFunction>(bare.builtin, axes, bare.result_hint);
      subscripted.as<Function>().arguments = bare.arguments;
      return subscripted;
    }
  }
  return Value::make<AxisFunction>(std::move(function), axes, std::max({count, missing, 1U}));
}

Routine along_axes(Interpreter& interpreter, Value function, Axes axes, std::vector<Value> arguments) {
  Value data = std::move(arguments.back());
  check_axes(function, axes, known_rank(data));
  for (uint8_t step = 0; step < axes.count; ++step) {
    const uint8_t axis = axes.digits[step];
    const int64_t rank = known_rank(data);
    check_axis(axis, rank);
    if (axis != 1) data = with_axis_moved(interpreter, std::move(data), axis, 1);

    std::vector<Value> given = step + 1 < axes.count ? arguments : std::exchange(arguments, {});
    given.back() = std::move(data);
    data = co_await interpreter.invoke_with(function, given);

    const int64_t result_rank = known_rank(data);
    if (result_rank == rank - 1) {
      for (uint8_t& later : axes.digits) later -= later > axis ? 1 : 0;
    } else if (axis != 1 && result_rank == rank) {
      data = with_axis_moved(interpreter, std::move(data), 1, axis);
    } else if (axis != 1) {
      fail("axis", "a function under an axis subscript changed the rank from " + std::to_string(rank) +
                       " to " + std::to_string(result_rank));
    }
  }
  co_return data;
}

}  // namespace xetal::machine
