#pragma once

#include <llvm-c/Types.h>

#include <string>

#include "codegen/llvm/cpu_target.h"
#include "ir/kir/kir.h"

namespace xetal::codegen::ll {

/// Adds a vectorised kernel to the module, as a NativeKernel of that name.
void lower_kernel(LLVMModuleRef module, const CpuTarget& target, const kir::Kernel& kernel,
                  const std::string& name, bool switches_stack);

}  // namespace xetal::codegen::ll
