#pragma once

#include <span>

#include "lang/builtins/builtin.h"
#include "lang/diagnostics/span.h"
#include "lang/values/value.h"

namespace xetal {

class World;

/// Runs a `pure` or an `effect` built-in on all of its arguments, which hold no Deferred.
/// It may move from the arguments, and reuses the storage of those that nothing else refers to.
/// `site` only tells which source file makes the call: errors are raised without a place.
Value run_primitive(Builtin builtin, std::span<Value> arguments, World& world, Span site = {});

/// Whether a subscript on this built-in has a meaning of its own, which `run_primitive_on_axes` gives it.
constexpr bool has_own_axis_rule(Builtin builtin) {
  return builtin == Builtin::rotate || builtin == Builtin::cat || builtin == Builtin::amend ||
         builtin == Builtin::flip;
}

/// Runs such a built-in under a subscript of one digit or more.
Value run_primitive_on_axes(Builtin builtin, const Axes& axes, std::span<Value> arguments);

/// Raises `axis` unless an argument of that rank has the axis, counted from 1. A scalar has axis 1.
void check_axis(int64_t axis, int64_t rank);

}  // namespace xetal
