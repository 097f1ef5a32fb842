#include "codegen/llvm/suspect_bit.h"

#include "codegen/llvm/masks.h"
#include "codegen/llvm/memory_ops.h"

namespace xetal::codegen::ll {

SuspectBit::SuspectBit(Emitter& emit, LLVMValueRef address)
    : emit_(emit),
      address_(address),
      raised_(emit.variable(emit.type(kir::Scalar::i64))),
      raised_lanes_(emit.variable(emit.type(kir::Scalar::i64, emit.target().vector_bytes() / 8))) {
  clear();
}

void SuspectBit::clear() {
  emit_.set(raised_, emit_.index(0));
  emit_.set(raised_lanes_, LLVMConstNull(raised_lanes_.type));
}

void SuspectBit::raise_if(LLVMValueRef condition) {
  for (LLVMValueRef& earlier : pending_) {
    if (LLVMTypeOf(earlier) != LLVMTypeOf(condition)) continue;
    earlier = LLVMBuildOr(emit_, earlier, condition, "");
    return;
  }
  pending_.push_back(condition);
}

void SuspectBit::settle() {
  for (LLVMValueRef mask : pending_) {
    mask = merged_mask(emit_, mask);
    if (LLVMTypeOf(mask) == raised_lanes_.type) {
      emit_.set(raised_lanes_, LLVMBuildOr(emit_, emit_.get(raised_lanes_), mask, ""));
      continue;
    }
    LLVMValueRef bits = emit_.mask_bits(mask_truths(emit_, mask));
    if (lanes_of(mask) > 64) bits = emit_.is_nonzero(bits);
    bits = LLVMBuildZExt(emit_, bits, raised_.type, "");
    emit_.set(raised_, LLVMBuildOr(emit_, emit_.get(raised_), bits, ""));
  }
  pending_.clear();
}

void SuspectBit::publish() {
  settle();
  LLVMValueRef in_lanes = emit_.is_nonzero(emit_.mask_bits(mask_truths(emit_, emit_.get(raised_lanes_))));
  publish_if(LLVMBuildOr(emit_, emit_.is_nonzero(emit_.get(raised_)), in_lanes, ""));
  clear();
}

void SuspectBit::publish_if(LLVMValueRef condition) {
  emit_.rarely(condition, [&] { atomic(LLVMBuildStore(emit_, emit_.index(1), address_)); });
}

LLVMValueRef SuspectBit::poll() {
  publish();
  return emit_.is_nonzero(atomic(LLVMBuildLoad2(emit_, raised_.type, address_, "")));
}

LLVMValueRef SuspectBit::atomic(LLVMValueRef access) {
  LLVMSetOrdering(access, LLVMAtomicOrderingMonotonic);
  return tagged(access, alias_tag(emit_.context(), "suspect"));
}

}  // namespace xetal::codegen::ll
