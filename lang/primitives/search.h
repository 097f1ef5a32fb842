#pragma once

#include "lang/values/value.h"

/// Searching and ordering. Here a NaN equals only a NaN, and sorts last.
namespace xetal::primitives {

Value index_of(Value table, Value sought);
Value member(Value sought, Value table);
Value unique(Value data);
Value grade(Value data);
Value sort(Value data);

}  // namespace xetal::primitives
