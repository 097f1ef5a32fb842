#pragma once

#include <vector>

#include "codegen/llvm/emitter.h"

namespace xetal::codegen::ll {

/// One function's view of the suspect bit. A check costs one OR: the conditions of a straight run of code
/// are merged as masks, then into a register, and reach memory only when another reader may need them.
class SuspectBit {
 public:
  SuspectBit(Emitter& emit, LLVMValueRef address);

  /// Takes an i1, or a mask of which any lane counts.
  void raise_if(LLVMValueRef condition);
  /// Ends a straight run of code. Must come before each jump of the kernel's own.
  void settle();
  /// Lets other functions and threads see what this one has raised.
  void publish();
  /// Raises and publishes at once, for the price of a jump.
  void publish_if(LLVMValueRef condition);
  LLVMValueRef poll();

 private:
  void clear();
  LLVMValueRef atomic(LLVMValueRef access);

  Emitter& emit_;
  LLVMValueRef address_;
  Variable raised_;
  Variable raised_lanes_;  ///< For masks in vector registers, which cost less to OR than to turn into bits.
  std::vector<LLVMValueRef> pending_;  ///< One for each lane count.
};

}  // namespace xetal::codegen::ll
