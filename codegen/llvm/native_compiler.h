#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "codegen/llvm/cpu_target.h"
#include "ir/kir/kir.h"

namespace xetal::codegen {

enum class NativeForm : uint8_t { llvm_ir, assembly, object };

/// The name of a module's kernel, which is a NativeKernel.
std::string native_symbol(std::string_view module, size_t kernel);

/// Vectorises kernels and compiles them for one CPU. Starts LLVM when it is first used. For one thread at a
/// time.
class NativeCompiler {
 public:
  explicit NativeCompiler(CpuTarget target);
  ~NativeCompiler();

  /// Raises `internal` for whatever LLVM refuses, and can be used again afterwards.
  std::string compile(std::span<const kir::Kernel* const> kernels, std::string_view module, NativeForm form);

 private:
  struct Machine;
  CpuTarget target_;
  std::unique_ptr<Machine> machine_;
};

}  // namespace xetal::codegen
