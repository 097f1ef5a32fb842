#pragma once

#include <optional>

#include "lang/core/core.h"
#include "lang/values/value.h"

namespace xetal::machine {

/// The value of an expression that can be built once and for all: a literal, a strand of them, or a built-in.
std::optional<Value> constant_value(const core::Expr& expr);

}  // namespace xetal::machine
