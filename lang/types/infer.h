#pragma once

#include <vector>

#include "lang/core/core.h"
#include "lang/types/typing.h"

namespace xetal::types {

/// Hindley-Milner inference with built-in classes over the next entry of a program. Returns the type of each
/// statement, and annotates the tree as Typing describes. After a failure `typing` must be rolled back.
std::vector<Type> infer(core::Program& program, const core::Bindings& bindings, Typing& typing);

}  // namespace xetal::types
