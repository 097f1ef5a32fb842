#pragma once

#include <optional>
#include <string>

#include "lang/diagnostics/diagnostic.h"
#include "lang/machine/function.h"
#include "lang/values/cells.h"
#include "lang/values/convert.h"
#include "lang/values/print.h"

/// What the higher-order built-ins ask of their operands, and of the results of calling them.
namespace xetal::machine {

/// The built-in, if the function is one with no subscript and no arguments.
inline std::optional<Builtin> bare_builtin(const Value& function) {
  if (!function.is(Kind::function) || function.as<Function>().form != FunctionForm::builtin)
    return std::nullopt;
  const auto& builtin = function.as<BuiltinFunction>();
  return builtin.axes.empty() && builtin.arguments.empty() ? std::optional(builtin.builtin) : std::nullopt;
}

/// As `bare_builtin`, for a scalar function of that many arguments.
inline std::optional<Builtin> bare_scalar(const Value& function, int arity) {
  const std::optional<Builtin> builtin = bare_builtin(function);
  const bool fits = builtin && info(*builtin).group == BuiltinGroup::scalar && info(*builtin).arity == arity;
  return fits ? builtin : std::nullopt;
}

/// How many arguments a function visibly lacks; 0 for any other value.
inline uint32_t missing_arguments(const Value& function) {
  return function.is(Kind::function) ? function.as<Function>().missing() : 0;
}

/// Raises `not-a-scalar` unless the result of a call can be an item. It holds no Deferred.
inline void expect_item(Builtin caller, const Value& result) {
  if (!result.is(Kind::array) && !result.is(Kind::tuple)) return;
  constexpr int64_t most_items_shown = 1000;
  fail("not-a-scalar", std::string(info(caller).name) +
                           " needs a single value from each call (nested arrays come later), got " +
                           (count_of(result) <= most_items_shown ? format_value(result) : describe(result)));
}

}  // namespace xetal::machine
