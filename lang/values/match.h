#pragma once

#include "lang/values/value.h"

namespace xetal {

/// `m_atch`: the same shape and equal items, through boxes and tuples of any depth.
/// Numbers are equal by value whatever their type, and a NaN equals only a NaN.
bool matches(const Value& left, const Value& right);

/// A hash that is the same for values that match.
uint64_t hash_value(const Value& value);

}  // namespace xetal
