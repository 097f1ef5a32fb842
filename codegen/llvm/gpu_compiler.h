#pragma once

#include "codegen/llvm/gpu_family.h"
#include "codegen/llvm/native_compiler.h"

namespace xetal::codegen {

/// A GPU to compile for, in LLVM's words.
struct GpuTarget {
  ll::GpuFamily family;
  std::string model;
  std::string features;
};

/// No buffer of these kernels may be larger, so that an index fits 32 bits.
constexpr int64_t max_gpu_buffer_bytes = int64_t{1} << 31;

/// Compiles kernels of one function and no vectors. They have the names and the parameters of those of the
/// C-like printer. Every buffer must be aligned to 16 bytes.
std::string compile_for_gpu(std::span<const kir::Kernel* const> kernels, const GpuTarget& target,
                            NativeForm form);

}  // namespace xetal::codegen
