#pragma once

#include <vector>

#include "lang/machine/code.h"

namespace xetal::machine {

/// Code before it is laid out: a conditional jump holds both of its ways.
struct Step {
  Instruction instruction;
  std::vector<Step> not_taken;
  std::vector<Step> taken;
};
using Block = std::vector<Step>;

/// Appends the block's instructions, with their jumps aimed.
void lay_out(const Block& block, std::vector<Instruction>& instructions);

}  // namespace xetal::machine
