#pragma once

#include <cstddef>
#include <cstdint>

#include "lang/builtins/builtin.h"
#include "lang/values/array.h"

/// The typed loops of the two-argument scalar functions, behind one interface so that each is compiled once.
namespace xetal::scalar {

/// One side of a loop: consecutive items, or one item that serves every place.
struct Side {
  const void* items;
  bool repeats = false;
};

/// Each loop raises the error of the first pair that fails.
struct Loops {
  ItemType operand;
  ItemType result;
  /// result[i] = left[i] f right[i]. The result may be the very items of a side.
  void (*pair)(Side left, Side right, void* result, int64_t count);
  /// The right fold of one item or more. Null unless the result's type is the operand's.
  void (*fold)(const void* items, int64_t count, void* result);
  /// result[i] = result[i - 1] f items[i], from the first item. Null as for `fold`.
  void (*accumulate)(const void* items, int64_t count, void* result);
};

/// The loops for items of these types, or null if the function does not take them as they are stored.
const Loops* find_loops(Builtin builtin, ItemType left, ItemType right);

/// Whether every item is a Bool, or the Int 1 or 0.
bool is_all_truth(const Value& value);

/// An array, with its items converted to an operand type that `find_loops` chose for them.
/// Ints that become Bools must be 1 or 0.
Value as_operand(Value array, ItemType operand);

/// Raises the error of a pair on which `compute` failed.
[[noreturn]] void fail_pair(Builtin builtin, const Value& right);

}  // namespace xetal::scalar
