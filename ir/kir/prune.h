#pragma once

#include "ir/kir/kir.h"

namespace xetal::kir {

/// Moves the code under `body` into a function of its own, numbered in program order, leaving behind whatever
/// has no effect on memory, the suspect bit, the results or termination. The signature is not set.
Function take_needed_code(Function& from, BlockId body);

}  // namespace xetal::kir
