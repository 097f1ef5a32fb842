#pragma once

#include <llvm-c/Types.h>

#include <string_view>
#include <vector>

#include "ir/kir/kir.h"

namespace xetal::codegen::ll {

class Emitter;

/// How LLVM spells for one maker's GPUs what it spells differently for the others'.
struct GpuFamily {
  std::string_view triple;
  unsigned calling_convention;

  /// Address spaces.
  unsigned buffer_space;
  unsigned shared_space;
  unsigned table_space;

  /// The family's own parameters, which follow the suspect bit's.
  std::vector<kir::Type> more_parameters;

  /// A `group_id`, `local_id` or `group_size`, as an i32.
  LLVMValueRef (*position)(Emitter& emit, kir::Op op, int dimension, const LLVMValueRef* more_parameters);
  void (*barrier)(Emitter& emit);
  /// Of an i32.
  LLVMValueRef (*shuffle)(Emitter& emit, LLVMValueRef word, LLVMValueRef lane);
};

/// Its kernels end with the first group's number in dimensions 1 and 2, where one launch has only 65,535.
const GpuFamily& nvptx();

}  // namespace xetal::codegen::ll
