#pragma once

#include "lang/values/value.h"

namespace xetal::primitives {

Value encode(const Value& radixes, const Value& numbers);
Value decode(const Value& radixes, const Value& digits);

}  // namespace xetal::primitives
