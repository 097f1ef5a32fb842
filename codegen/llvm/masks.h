#pragma once

#include <map>

#include "codegen/llvm/emitter.h"

namespace xetal::codegen::ll {

/// How one function keeps its masks. A CPU without mask registers compares into lanes of all ones or all
/// zeros, as wide as the items. LLVM would pack those at each jump and each logical op, and unpack them at
/// each use, so there they are kept as such integers. With mask registers nothing changes.
class Masks {
 public:
  Masks(Emitter& emit, const kir::Function& function);

  static bool is_mask(kir::Type type) { return type.scalar == kir::Scalar::i1 && type.lanes > 1; }
  /// Whether the op works on masks in the form in which they are kept.
  static bool passes_through(kir::Op op);

  /// From lanes of i1 to the form that is kept. Takes that form too.
  [[nodiscard]] LLVMValueRef keep(LLVMValueRef mask) const;
  [[nodiscard]] LLVMValueRef splat(LLVMValueRef truth, unsigned lanes) const;

 private:
  [[nodiscard]] kir::Scalar item(unsigned lanes) const;

  Emitter& emit_;
  std::map<unsigned, kir::Scalar> items_;  ///< By lane count.
};

/// A mask in the form that is kept, with its registers ORed into one. Some lane holds in both or in neither.
LLVMValueRef merged_mask(Emitter& emit, LLVMValueRef kept);

/// From the form that is kept to lanes of i1.
LLVMValueRef mask_truths(Emitter& emit, LLVMValueRef kept);

}  // namespace xetal::codegen::ll
