#pragma once

#include <string>

#include "lang/core/core.h"

namespace xetal::core {

/// An S-expression for each statement, one to a line. `#` marks a built-in.
std::string print(const Program& program, const Bindings& bindings);

}  // namespace xetal::core
