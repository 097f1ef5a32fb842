#pragma once

#include <cstdint>
#include <optional>

#include "lang/builtins/builtin.h"
#include "lang/values/array.h"

/// The higher-order built-ins as typed loops, for operands that are bare two-argument scalar functions.
/// Arguments are arrays with at least one item, unless stated. Each function gives what calling the operand
/// in the defined order would give, or else nothing, and then the caller must make those calls.
namespace xetal {

class World;

std::optional<Value> reduce_with_scalar(Builtin operand, const Value& array);

/// A long exact scan of Floats takes quadratic time. This says so, once.
void warn_if_scan_is_slow(World& world, int64_t cells);

std::optional<Value> scan_with_scalar(Builtin operand, const Value& array, World& world);

/// The window, negative if reversed, spans from one cell to all of them.
std::optional<Value> windows_with_scalar(Builtin operand, int64_t window, const Value& array);

/// Either side may be a scalar. `shape` is the result's.
std::optional<Value> table_with_scalar(Builtin operand, const Value& left, const Value& right,
                                       const Shape& shape);

/// `length` is that of the paired axes, and `shape` the result's.
std::optional<Value> inner_with_scalars(Builtin product, Builtin sum, const Value& left, const Value& right,
                                        int64_t length, const Shape& shape);

}  // namespace xetal
