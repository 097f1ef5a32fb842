#pragma once

#include <string>

#include "lang/core/core.h"

namespace xetal {

class MacroHooks;

/// Checks and runs a macro library with one call added, apart from any other program. Returns what it
/// printed.
std::string run_macro(core::Program program, core::Bindings& bindings, MacroHooks& hooks);

}  // namespace xetal
