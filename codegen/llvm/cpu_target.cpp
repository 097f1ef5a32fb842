#include "codegen/llvm/cpu_target.h"

#include <llvm-c/TargetMachine.h>

#include "codegen/llvm/library.h"

namespace xetal::codegen {

bool CpuTarget::has(std::string_view feature) const {
  return (features + ",").find("+" + std::string(feature) + ",") != std::string::npos;
}

const CpuTarget& host_cpu() {
  static const CpuTarget host{.triple = ll::take_message(LLVMGetDefaultTargetTriple()),
                              .model = ll::take_message(LLVMGetHostCPUName()),
                              .features = ll::take_message(LLVMGetHostCPUFeatures())};
  return host;
}

}  // namespace xetal::codegen
