#include "codegen/llvm/masks.h"

#include <algorithm>
#include <array>

namespace xetal::codegen::ll {

using kir::Op;
using kir::Scalar;

Masks::Masks(Emitter& emit, const kir::Function& function) : emit_(emit) {
  if (emit.target().has("avx512f")) return;
  // The width at which masks are most often made and used.
  constexpr std::array integers = {Scalar::i64, Scalar::i32, Scalar::i16, Scalar::i8};
  std::map<unsigned, std::array<int, integers.size()>> votes;
  for (const kir::Instruction& instruction : function.instructions) {
    const kir::Rule rule = kir::info(instruction.op).rule;
    if (instruction.type.lanes == 1 || (rule != kir::Rule::compare && rule != kir::Rule::choice)) continue;
    const int width = bit_width(function[instruction.operands.back()].type.scalar);
    for (size_t i = 0; i < integers.size(); ++i)
      votes[instruction.type.lanes][i] += bit_width(integers[i]) == width;
  }
  for (const auto& [lanes, counts] : votes)
    items_[lanes] = integers[std::ranges::max_element(counts) - counts.begin()];
}

bool Masks::passes_through(Op op) {
  return kir::info(op).rule == kir::Rule::bits || op == Op::variable || op == Op::set ||
         op == Op::reverse_lanes;
}

LLVMValueRef Masks::keep(LLVMValueRef mask) const {
  const unsigned lanes = lanes_of(mask);
  LLVMTypeRef kept = emit_.type(item(lanes), lanes);
  if (LLVMTypeOf(mask) == kept) return mask;
  return LLVMBuildSExt(emit_, mask, kept, "");
}

LLVMValueRef Masks::splat(LLVMValueRef truth, unsigned lanes) const {
  return emit_.splat(LLVMBuildSExtOrBitCast(emit_, truth, emit_.type(item(lanes)), ""), lanes);
}

Scalar Masks::item(unsigned lanes) const {
  const auto found = items_.find(lanes);
  return found == items_.end() ? Scalar::i1 : found->second;
}

LLVMValueRef merged_mask(Emitter& emit, LLVMValueRef kept) {
  for (unsigned half = lanes_of(kept) / 2; half > 0 && 2 * half == lanes_of(kept); half /= 2) {
    const unsigned half_bits = half * LLVMGetIntTypeWidth(LLVMGetElementType(LLVMTypeOf(kept)));
    if (half_bits < 8U * emit.target().vector_bytes()) break;
    const auto from = [&](unsigned first) {
      return LLVMBuildShuffleVector(emit, kept, kept, emit.sequence(half, first, 1, Scalar::i32), "");
    };
    LLVMValueRef lower = from(0);
    kept = LLVMBuildOr(emit, lower, from(half), "");
  }
  return kept;
}

LLVMValueRef mask_truths(Emitter& emit, LLVMValueRef kept) {
  if (LLVMTypeOf(kept) == emit.type(Scalar::i1, lanes_of(kept))) return kept;
  return LLVMBuildICmp(emit, LLVMIntSLT, kept, LLVMConstNull(LLVMTypeOf(kept)), "");
}

}  // namespace xetal::codegen::ll
