#pragma once

#include "lang/values/value.h"

namespace xetal {

/// `m_atch`: the same shape and equal items, through boxes and tuples of any depth.
/// Numbers are equal by value whatever their type, and a NaN equals only a NaN.
bool matches(const Value& left, const Value& right);

/// Whether two stored items match.
inline bool same_item(const Value& left, const Value& right) { return matches(left, right); }
inline bool same_item(double left, double right) { return left == right || (left != left && right != right); }
template <class T>
bool same_item(T left, T right) {
  return left == right;
}

/// Folds one more word into a hash, whose high bits are the best.
inline uint64_t mix_hash(uint64_t hash, uint64_t word) {
  const uint64_t mixed = (hash ^ word) * 0x9E3779B97F4A7C15;
  return (mixed ^ (mixed >> 32)) * 0xD6E8FEB86659FD93;
}

/// A hash that is the same for values that match.
uint64_t hash_value(const Value& value);

}  // namespace xetal
