#include "codegen/llvm/native_call.h"

#include <algorithm>
#include <span>

#include "ir/kir/ops.h"

namespace xetal::codegen {
namespace {

/// The language's limit of two million, with room for the calls that find it exceeded.
constexpr int64_t max_call_depth = int64_t{1} << 21;
constexpr int64_t spare_thread_stack = 128 << 10;
constexpr int64_t linkage_bytes = 256;
constexpr int max_inlining_depth = 2;
constexpr size_t max_inlined_instructions = 320;

bool makes_calls(const kir::Function& function, std::span<const kir::Value> code) {
  return std::ranges::any_of(code, [&](kir::Value value) {
    return function[value].op == kir::Op::call ||
           std::ranges::any_of(function[value].blocks,
                               [&](kir::BlockId block) { return makes_calls(function, function[block]); });
  });
}

int64_t widest_lanes(const kir::Function& function) {
  int64_t lanes = 1;
  for (const kir::Instruction& instruction : function.instructions) {
    lanes = std::max<int64_t>(lanes, instruction.type.lanes);
    if (instruction.op == kir::Op::lanes) lanes = std::max(lanes, instruction.immediate);
  }
  return lanes;
}

/// As if every value were spilled, at the full width of the function's vectors.
int64_t spill_bytes(const kir::Function& function) {
  return linkage_bytes + 16 * widest_lanes(function) * std::ssize(function.instructions);
}

int64_t array_bytes(const kir::Kernel& kernel) {
  int64_t bytes = 0;
  for (const kir::Memory& memory : kernel.memories) {
    if (memory.space == kir::Space::local || memory.space == kir::Space::shared)
      bytes += kir::byte_size(memory.item) * memory.count + 64;
  }
  return bytes;
}

}  // namespace

StackNeed stack_need(const kir::Kernel& kernel) {
  const int64_t arrays = array_bytes(kernel);
  if (kernel.functions.size() == 1 && arrays <= spare_thread_stack) return {};
  // One level of the program's recursion may pass through every function.
  int64_t level = 0;
  for (size_t i = 1; i < kernel.functions.size(); ++i) level += spill_bytes(kernel.functions[i]);
  const int64_t frame = level * (1 + inlining_depth(kernel));
  const int64_t entry = arrays + spill_bytes(kernel.functions[0]);
  return {.stack_bytes = spare_thread_stack + entry + frame + level * max_call_depth,
          .entry_bytes = entry,
          .frame_bytes = frame};
}

int inlining_depth(const kir::Kernel& kernel) {
  size_t size = 0;
  size_t calls = 0;
  for (size_t i = 1; i < kernel.functions.size(); ++i) {
    const auto& instructions = kernel.functions[i].instructions;
    size = std::max(size, instructions.size());
    calls = std::max<size_t>(calls, std::ranges::count(instructions, kir::Op::call, &kir::Instruction::op));
  }
  int depth = 0;
  for (size_t copies = 1 + calls; depth < max_inlining_depth && copies * size <= max_inlined_instructions;
       copies = 1 + calls * copies) {
    ++depth;
  }
  return depth;
}

std::optional<BaseCase> find_base_case(const kir::Function& function) {
  const std::vector<kir::Value>& body = function[kir::BlockId{0}];
  const auto test = std::ranges::find_if_not(body, [&](kir::Value value) {
    return kir::is_pure(function[value].op) || function[value].op == kir::Op::variable;
  });
  if (test == body.end() || function[*test].op != kir::Op::branch ||
      makes_calls(function, {test + 1, body.end()}))
    return std::nullopt;
  for (size_t arm = 0; arm < function[*test].blocks.size(); ++arm) {
    if (!makes_calls(function, function[function[*test].blocks[arm]]))
      return BaseCase{static_cast<size_t>(test - body.begin()), arm};
  }
  return std::nullopt;
}

}  // namespace xetal::codegen
