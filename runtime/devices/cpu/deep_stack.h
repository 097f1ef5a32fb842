#pragma once

#include <cstdint>
#include <memory>

#include "codegen/llvm/native_call.h"

namespace xetal::runtime {

/// A stack for one worker's recursive kernels: gigabytes of address space, of which only what a kernel
/// reaches takes memory.
class DeepStack {
 public:
  /// The upper end of a stack that meets the need. Raises `out-of-memory`.
  void* reserve(const codegen::StackNeed& need);
  /// Gives back all but the top of the stack, if a kernel has been deeper than that.
  void trim(const codegen::StackNeed& need);

 private:
  std::shared_ptr<void> pages_;
  int64_t bytes_ = 0;
};

}  // namespace xetal::runtime
