#include "codegen/llvm/gpu_family.h"

#include <fmt/core.h>

#include "codegen/llvm/emitter.h"

namespace xetal::codegen::ll {
namespace {

using kir::Op;
using kir::Scalar;

LLVMValueRef word(Emitter& emit, int64_t number) { return integer(emit.type(Scalar::i32), number); }

LLVMValueRef nvptx_position(Emitter& emit, Op op, int dimension, const LLVMValueRef* first_groups) {
  const std::string_view name = op == Op::group_id ? "ctaid" : op == Op::local_id ? "tid" : "ntid";
  LLVMValueRef own =
      emit.intrinsic(fmt::format("llvm.nvvm.read.ptx.sreg.{}.{}", name, "xyz"[dimension]), {}, {});
  return op == Op::group_id && dimension > 0 ? LLVMBuildNUWAdd(emit, own, first_groups[dimension - 1], "")
                                             : own;
}

void nvptx_barrier(Emitter& emit) {
  emit.intrinsic("llvm.nvvm.barrier.cta.sync.aligned.all", {}, {word(emit, 0)});
}

LLVMValueRef nvptx_shuffle(Emitter& emit, LLVMValueRef value, LLVMValueRef lane) {
  LLVMValueRef every_lane = word(emit, -1), last_lane = word(emit, 31);
  return emit.intrinsic("llvm.nvvm.shfl.sync.idx.i32", {}, {every_lane, value, lane, last_lane});
}

}  // namespace

const GpuFamily& nvptx() {
  static const GpuFamily family = {
      .triple = "nvptx64-nvidia-cuda",
      .calling_convention = LLVMPTXKernelCallConv,
      .buffer_space = 1,
      .shared_space = 3,
      // Not constant memory, which serves the lanes of a warp one address at a time.
      .table_space = 1,
      .more_parameters = {{Scalar::i32}, {Scalar::i32}},
      .position = nvptx_position,
      .barrier = nvptx_barrier,
      .shuffle = nvptx_shuffle,
  };
  return family;
}

}  // namespace xetal::codegen::ll
