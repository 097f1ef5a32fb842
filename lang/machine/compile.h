#pragma once

#include <span>

#include "lang/machine/code.h"

namespace xetal::machine {

/// Fills in the instructions of a lambda or a lazy argument.
void compile(Code& code);

/// The code of a module's statements. It takes the values of `inputs` as arguments, and returns `@`, or the
/// value of `kept`, an expression statement that it then does not print.
Code& compile_top_level(Module& module, std::span<const core::BindingId> inputs, const core::Statement* kept);

}  // namespace xetal::machine
