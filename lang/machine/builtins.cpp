#include <algorithm>
#include <unordered_set>

#include "lang/machine/control.h"
#include "lang/machine/interpreter.h"
#include "lang/primitives/primitives.h"
#include "lang/primitives/scalar.h"

namespace xetal::machine {
namespace {

/// The routine of a built-in that calls functions, which takes the arguments over. Nothing for the others.
std::optional<Routine> routine_for(Interpreter& interpreter, const Call& call) {
  const auto argument = [&](size_t index) { return std::move(call.arguments[index]); };
  const core::ItemHint hint = call.result_hint;
  switch (call.builtin) {
    case Builtin::reduce: return reduce(interpreter, argument(0), argument(1), hint);
    case Builtin::scan: return scan(interpreter, argument(0), argument(1));
    case Builtin::nwise: return reduce_windows(interpreter, argument(0), argument(1), argument(2), hint);
    case Builtin::inner:
      return inner_product(interpreter, argument(0), argument(1), argument(2), argument(3), hint);
    case Builtin::each:
      if (call.arguments.size() == 2) return each(interpreter, argument(0), argument(1), hint);
      return each_pair(interpreter, argument(0), argument(1), argument(2), hint);
    case Builtin::map: return map_to_boxes(interpreter, argument(0), argument(1));
    case Builtin::table: return table(interpreter, argument(0), argument(1), argument(2), hint);
    case Builtin::rank: return map_cells(interpreter, argument(0), argument(1), argument(2), hint);
    case Builtin::power: return repeat(interpreter, argument(0), argument(1), argument(2));
    case Builtin::compose: return compose(interpreter, argument(0), argument(1), argument(2));
    case Builtin::trap: return trap(interpreter, argument(0), argument(1));
    case Builtin::ensure: return ensure(interpreter, argument(0), argument(1));
    case Builtin::warn: return warn(interpreter, argument(0), argument(1));
    default: return std::nullopt;
  }
}

bool follows_general_axis_rule(const Call& call) {
  const bool is_first_axis = call.axes.count == 1 && call.axes.digits[0] == 1;
  return !call.axes.empty() && !is_first_axis && !has_own_axis_rule(call.builtin);
}

/// Frees the arguments that a call has left behind.
Value finish(const Call& call, Value result) {
  for (Value& argument : call.arguments) argument = Value();
  return result;
}

}  // namespace

/// As `call`, for a built-in that has all of its arguments. Returns false if it has only rearranged them into
/// a call with one argument fewer, which is still to be made.
bool Interpreter::call_builtin(size_t base, uint32_t count) {
  Value& home = registers_[base];
  const auto& function = home.as<BuiltinFunction>();
  const Call call{function.builtin, function.axes, function.result_hint, {&home + 1, count}, call_site()};
  home = Value();
  if (std::optional<Value> result = offer(call)) {
    home = finish(call, std::move(*result));
  } else if (follows_general_axis_rule(call)) {
    Value bare = Value::make<BuiltinFunction>(call.builtin, Axes{}, call.result_hint);
    start(along_axes(*this, std::move(bare), call.axes, take_range(base + 1, count)), base);
  } else if (call.builtin == Builtin::swap) {
    home = std::move(call.arguments[0]);
    call.arguments[0] = std::move(call.arguments[2]);
    return false;
  } else if (std::optional<Routine> routine = routine_for(*this, call)) {
    start(std::move(*routine), base);
  } else {
    home = finish(call, run_refused(call));
  }
  return true;
}

Value Interpreter::primitive(Builtin builtin, std::span<Value> arguments, core::ItemHint result_hint) {
  const Call call{builtin, {}, result_hint, arguments, call_site()};
  std::optional<Value> result = offer(call);
  return finish(call, result ? std::move(*result) : run_refused(call));
}

std::optional<Value> Interpreter::offer(const Call& call) {
  if (environment_.domain == nullptr) return std::nullopt;
  const BuiltinGroup group = info(call.builtin).group;
  if (group == BuiltinGroup::scalar &&
      std::none_of(call.arguments.begin(), call.arguments.end(),
                   [](const Value& one) { return one.is(Kind::array) || one.is(Kind::deferred); })) {
    return std::nullopt;
  }
  // A print joins the domain's queue. A draw that follows an error can be seen only if the error is caught.
  const bool can_run_early =
      call.builtin == Builtin::print || (call.builtin == Builtin::roll && protections == 0);
  if (group == BuiltinGroup::effect && !can_run_early) drain();
  return environment_.domain->apply(call);
}

/// Runs a built-in that calls no function, on the host.
Value Interpreter::run_refused(const Call& call) {
  const std::span<Value> arguments = call.arguments;
  switch (call.builtin) {
    case Builtin::identity:
    case Builtin::left: return std::move(arguments.front());
    case Builtin::right: return std::move(arguments.back());
    case Builtin::print: print(arguments[0]); return std::move(arguments[0]);
    default: break;
  }
  const BuiltinGroup group = info(call.builtin).group;
  if (group == BuiltinGroup::control) return run_error_builtin(*this, call.builtin, arguments);

  for (Value& argument : arguments) force_deeply(argument);
  if (group == BuiltinGroup::scalar) {
    if (arguments.size() == 1) return run_scalar(call.builtin, std::move(arguments[0]));
    return run_scalar(call.builtin, std::move(arguments[0]), std::move(arguments[1]));
  }
  if (!call.axes.empty() && has_own_axis_rule(call.builtin)) {
    return run_primitive_on_axes(call.builtin, call.axes, arguments);
  }
  return run_primitive(call.builtin, arguments, world(), call.site.span);
}

void Interpreter::force_deferred(Value& value) {
  if (environment_.domain != nullptr) {
    value = environment_.domain->force(value);
  } else if (environment_.force != nullptr && *environment_.force) {
    value = (*environment_.force)(value);
  } else {
    internal_error("machine: a deferred value has no domain");
  }
}

void Interpreter::force_parts(Tuple& outermost) {
  if (environment_.domain == nullptr && environment_.force == nullptr) return;
  // A part is replaced by an equal value, so a tuple may be changed even if it is shared.
  std::vector<Tuple*> waiting;
  std::unordered_set<const Object*> seen;
  for (Tuple* tuple = &outermost;; tuple = waiting.back(), waiting.pop_back()) {
    for (Value& part : tuple->parts) {
      force(part);
      if (part.is(Kind::tuple) && (part.is_unique() || seen.insert(part.object()).second)) {
        waiting.push_back(&part.as<Tuple>());
      }
    }
    if (waiting.empty()) return;
  }
}

void Interpreter::drain() {
  calls_until_drain_ = calls_between_drains;
  if (environment_.domain != nullptr) environment_.domain->drain();
}

}  // namespace xetal::machine
