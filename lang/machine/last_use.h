#pragma once

#include <cstdint>

#include "lang/machine/block.h"

namespace xetal::machine {

/// Marks each operand that is the last use of its register, and adds a `drop` wherever a value dies without
/// one: a result or a parameter that is never read, or a variable that only the other way of a jump reads.
/// The first `inputs` registers hold values at the start. Takes time linear in the code.
void mark_last_uses(Block& body, uint32_t inputs, uint32_t registers);

}  // namespace xetal::machine
