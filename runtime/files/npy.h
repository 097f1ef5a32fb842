#pragma once

#include <optional>
#include <string>

#include "lang/values/array.h"

namespace xetal::runtime {

/// The array or scalar in a NumPy file, with its items widened exactly to Bool, Int or Float. A file that
/// already has the layout of an Array is mapped, not copied. Raises `unreadable`, `bad-array-file` or
/// `too-large`.
Value load_npy(const std::string& path);

/// Writes a numeric array or scalar as `bool`, `int64` or `float64`. Raises `unwritable`.
void save_npy(const std::string& path, const Value& value);

/// How a numeric array or scalar stores its items. Nothing for any other value.
std::optional<ItemType> numeric_type(const Value& value);

/// A numeric array or scalar with its items in memory as `type`. What is typed as Ints may be held as Bools.
Value stored_as(const Value& value, ItemType type);

}  // namespace xetal::runtime
