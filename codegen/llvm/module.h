#pragma once

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

#include <string>

#include "codegen/llvm/cpu_target.h"
#include "codegen/llvm/library.h"
#include "codegen/llvm/native_compiler.h"

namespace xetal::codegen::ll {

using Machine = Owned<LLVMTargetMachineRef, LLVMDisposeTargetMachine>;

/// Starts LLVM, and its back end for the processor.
Machine make_machine(const CpuTarget& target);

/// Those of the back ends other than the native one, which most runs never need.
void run_other_back_ends_constructors();

/// A module in a context of its own, so that nothing piles up from one compilation to the next.
class Module {
 public:
  /// Without a machine it can be written only as LLVM IR.
  Module(const CpuTarget& target, LLVMTargetMachineRef machine);
  Module(const Module&) = delete;

  [[nodiscard]] LLVMModuleRef get() const { return module_; }

  /// Verifies the module, runs a pipeline of passes on it, and writes it out.
  std::string compile(const char* passes, NativeForm form);

 private:
  void verify() const;
  void optimise(const char* passes);
  std::string generate(NativeForm form);

  LLVMTargetMachineRef machine_;
  std::string errors_;
  Owned<LLVMContextRef, LLVMContextDispose> context_;
  LLVMModuleRef module_;  ///< The context owns it.
};

}  // namespace xetal::codegen::ll
