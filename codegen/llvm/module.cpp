#include "codegen/llvm/module.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <mutex>
#include <tuple>
#include <utility>

#include "lang/diagnostics/diagnostic.h"

namespace xetal::codegen::ll {
namespace {

std::string architecture_of(const CpuTarget& cpu) { return cpu.triple.substr(0, cpu.triple.find('-')); }

/// All that cmake/LazyLlvm.cmake links. Starting the native one again does no harm.
void start_other_back_ends() {
  static bool are_started = false;
  if (std::exchange(are_started, true)) return;
  run_other_back_ends_constructors();
#define XETAL_START(name)             \
  LLVMInitialize##name##TargetInfo(); \
  LLVMInitialize##name##Target();     \
  LLVMInitialize##name##TargetMC();   \
  LLVMInitialize##name##AsmPrinter();
  XETAL_START(AArch64)
  XETAL_START(AMDGPU)
  XETAL_START(NVPTX)
  XETAL_START(X86)
#undef XETAL_START
}

void note_diagnostic(LLVMDiagnosticInfoRef diagnostic, void* errors) {
  if (LLVMGetDiagInfoSeverity(diagnostic) != LLVMDSError) return;
  *static_cast<std::string*>(errors) += take_message(LLVMGetDiagInfoDescription(diagnostic));
}

}  // namespace

Machine make_machine(const CpuTarget& cpu) {
  start();
  // LLVM's registry of targets has no lock of its own.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (architecture_of(cpu) != architecture_of(host_cpu())) start_other_back_ends();
  LLVMTargetRef target = nullptr;
  char* message = nullptr;
  if (LLVMGetTargetFromTriple(cpu.triple.c_str(), &target, &message)) {
    internal_error("LLVM: " + take_message(message));
  }
  return Machine(LLVMCreateTargetMachine(target, cpu.triple.c_str(), cpu.model.c_str(), cpu.features.c_str(),
                                         LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelSmall));
}

Module::Module(const CpuTarget& target, LLVMTargetMachineRef machine)
    : machine_(machine),
      context_(LLVMContextCreate()),
      module_(LLVMModuleCreateWithNameInContext("xetal", context_.get())) {
  LLVMContextSetDiagnosticHandler(context_.get(), note_diagnostic, &errors_);
  LLVMSetTarget(module_, target.triple.c_str());
  if (!machine) return;
  const Owned<LLVMTargetDataRef, LLVMDisposeTargetData> layout(LLVMCreateTargetDataLayout(machine));
  LLVMSetModuleDataLayout(module_, layout.get());
}

/// This build of LLVM has no assertions, and may crash on what its verifier would refuse.
void Module::verify() const {
  char* message = nullptr;
  const bool broken = LLVMVerifyModule(module_, LLVMReturnStatusAction, &message);
  const std::string text = take_message(message);
  if (broken) internal_error("the LLVM back end wrote an invalid module: " + text);
}

std::string Module::compile(const char* passes, NativeForm form) {
  verify();
  std::string code;
  try {
    optimise(passes);
    code = form == NativeForm::llvm_ir ? take_message(LLVMPrintModuleToString(module_)) : generate(form);
  } catch (const Failure&) {
    std::ignore = context_.release();  // See ll::start.
    throw;
  }
  if (!errors_.empty()) internal_error("LLVM: " + errors_);
  return code;
}

void Module::optimise(const char* passes) {
  const Owned<LLVMPassBuilderOptionsRef, LLVMDisposePassBuilderOptions> options(
      LLVMCreatePassBuilderOptions());
  // Kernel IR has chosen its own vectors.
  LLVMPassBuilderOptionsSetLoopVectorization(options.get(), false);
  LLVMPassBuilderOptionsSetLoopInterleaving(options.get(), false);
  check(LLVMRunPasses(module_, passes, machine_, options.get()), "optimising");
}

std::string Module::generate(NativeForm form) {
  char* message = nullptr;
  LLVMMemoryBufferRef buffer = nullptr;
  const LLVMCodeGenFileType type = form == NativeForm::object ? LLVMObjectFile : LLVMAssemblyFile;
  if (LLVMTargetMachineEmitToMemoryBuffer(machine_, module_, type, &message, &buffer)) {
    internal_error("LLVM, while generating code: " + take_message(message));
  }
  const Owned<LLVMMemoryBufferRef, LLVMDisposeMemoryBuffer> owned(buffer);
  return {LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)};
}

}  // namespace xetal::codegen::ll
