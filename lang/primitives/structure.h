#pragma once

#include "lang/builtins/builtin.h"
#include "lang/values/array.h"

/// The built-ins that move items about without looking at them. An argument taken by value may be reused.
namespace xetal::primitives {

[[noreturn]] void fail_empty();

Value first(const Value& data);
Value reshape(const Value& extents, Value data);
Value take(int64_t count, Value data);
Value drop(int64_t count, Value data);
Value require_shape(const Value& extents, Value data);
/// `axis` counts from 1.
Value cat(Value left, Value right, int64_t axis);

Value select(const Value& positions, Value data);
Value amend(Value data, Value positions_and_cells);
Value replicate(const Value& counts, Value data);
Value partition(const Value& keys, Value data);
Value where(const Value& mask);

Value reverse(Value data);
/// `axes` count from 1.
Value rotate(const Value& amounts, const Value& data, std::span<const uint8_t> axes);
Value flip(Value data);
Value swap_axes(Value data, const Axes& axes);
Value transpose(const Value& places, Value data);

Value disclose(const Value& box);
Value mix(const Value& boxes);

}  // namespace xetal::primitives
