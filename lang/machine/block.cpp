#include "lang/machine/block.h"

namespace xetal::machine {

void lay_out(const Block& block, std::vector<Instruction>& instructions) {
  const auto land_here = [&](size_t jump) {
    instructions[jump].c = Operand::number(static_cast<uint32_t>(instructions.size() - jump - 1));
  };
  for (const Step& step : block) {
    const size_t start = instructions.size();
    instructions.push_back(step.instruction);
    if (step.taken.empty()) continue;
    lay_out(step.not_taken, instructions);
    const size_t end_of_first = instructions.size();
    const bool ways_meet = step.instruction.op == Op::jump_if_strict;
    if (ways_meet) instructions.push_back({.op = Op::jump});
    land_here(start);
    lay_out(step.taken, instructions);
    if (ways_meet) land_here(end_of_first);
  }
}

}  // namespace xetal::machine
