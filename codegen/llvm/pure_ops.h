#pragma once

#include "codegen/llvm/emitter.h"

namespace xetal::codegen::ll {

/// Spells an op that only computes on its operands, which are of type `from` (a select's first aside).
LLVMValueRef lower_pure_op(Emitter& emit, const kir::Instruction& instruction, kir::Scalar from,
                           std::span<const LLVMValueRef> operands);

}  // namespace xetal::codegen::ll
