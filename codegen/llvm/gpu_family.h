#pragma once

#include <llvm-c/Types.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/kir/kir.h"

namespace xetal::codegen::ll {

class Emitter;

/// How LLVM spells for one maker's GPUs what it spells differently for the others'.
struct GpuFamily {
  std::string triple;
  /// Only for a family that LLVM has no back end for, and so can neither lay out nor optimise for.
  const char* data_layout = nullptr;
  unsigned calling_convention = 0;

  /// Address spaces.
  unsigned buffer_space = 0;
  unsigned shared_space = 0;
  unsigned table_space = 0;
  std::string_view device_scope;  ///< Of an atomic op that all work-items see.

  /// Scalars come as 64-bit words in one more buffer, in the tables' space.
  bool packs_scalars = false;
  /// The family's own parameters, which follow the suspect bit's.
  std::vector<kir::Type> more_parameters;

  /// A `group_id`, `local_id` or `group_size`, as an i32.
  LLVMValueRef (*position)(Emitter& emit, kir::Op op, int dimension, const LLVMValueRef* more_parameters);
  void (*barrier)(Emitter& emit);
  /// Of an i32.
  LLVMValueRef (*shuffle)(Emitter& emit, LLVMValueRef word, LLVMValueRef lane) = nullptr;

  /// Add metadata, if they are set.
  void (*annotate_kernel)(LLVMValueRef entry, const kir::Kernel& kernel) = nullptr;
  std::function<void(LLVMModuleRef module)> annotate_module;
};

/// Its kernels end with the first group's number in dimensions 1 and 2, where one launch has only 65,535.
GpuFamily nvptx();
GpuFamily amdgcn();

struct AirVersions {
  int macos;
  std::pair<int, int> air;
  std::pair<int, int> metal;
};
GpuFamily air(AirVersions versions);

}  // namespace xetal::codegen::ll
