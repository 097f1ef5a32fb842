#include "ir/kir/survey.h"

#include "ir/kir/ops.h"

namespace xetal::kir {
namespace {

constexpr int slow_op_cost = 12;
constexpr int contiguous_access_cost = 4;

struct Surveyor {
  const Kernel& kernel;
  const Function& function;
  std::span<const LaneShape> shapes;
  BlockSurvey survey;

  void add_block(BlockId block) {
    for (const Value value : function[block]) {
      ++survey.size;
      add_instruction(function[value], shapes[static_cast<size_t>(value)]);
      for (const BlockId inner : function[value].blocks) add_block(inner);
    }
  }

  void add_instruction(const Instruction& instruction, const LaneShape& shape) {
    switch (instruction.op) {
      case Op::variable:
      case Op::get: break;
      case Op::set: survey.cost += shape.blends; break;
      case Op::load:
      case Op::store: add_access(instruction); break;
      case Op::div:
      case Op::rem:
        survey.needs_active_lane |= is_integer(instruction.type.scalar) && shape.stride == 0;
        [[fallthrough]];
      case Op::sqrt:
      case Op::mul_high:
      case Op::mul_high_unsigned: survey.cost += slow_op_cost; break;
      case Op::loop:
      case Op::repeat: survey.needs_active_lane = true; break;
      case Op::call:
      case Op::atomic_max:
      case Op::barrier: survey.needs_one_lane = true; break;
      default: ++survey.cost; break;
    }
  }

  void add_access(const Instruction& access) {
    const std::optional<int64_t> stride = shapes[static_cast<size_t>(access.operands[0])].stride;
    survey.needs_active_lane |= stride == 0;
    survey.vector_accesses += stride != 0;
    survey.cost += stride == 1 || stride == -1 ? contiguous_access_cost : slow_op_cost;
    const Memory& memory = kernel.memories[access.immediate];
    survey.has_narrow_access |= stride != 0 && byte_size(memory.item) < 4;
    survey.reads_what_is_written |= access.op == Op::load && (memory.written || memory.space == Space::local);
    // Lanes share their work-item's scratch space, so they may write it only where they cannot collide.
    const bool is_scratch = memory.space != Space::buffer;
    survey.needs_one_lane |= access.op == Op::store && is_scratch && stride.value_or(0) == 0;
  }
};

}  // namespace

BlockSurvey survey_block(const Kernel& kernel, const Function& function, std::span<const LaneShape> shapes,
                         BlockId block) {
  Surveyor surveyor = {kernel, function, shapes};
  surveyor.add_block(block);
  return surveyor.survey;
}

}  // namespace xetal::kir
