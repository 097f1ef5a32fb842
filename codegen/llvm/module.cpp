#include "codegen/llvm/module.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <array>
#include <mutex>
#include <tuple>
#include <utility>

#include "lang/diagnostics/diagnostic.h"

namespace xetal::codegen::ll {
namespace {

/// One of LLVM's back ends that cmake/LazyLlvm.cmake links.
struct BackEnd {
  std::string_view architecture;  ///< How its triples start.
  std::array<void (*)(), 4> initialisers;
};

#define XETAL_INITIALISERS(name)                                                                   \
  {LLVMInitialize##name##TargetInfo, LLVMInitialize##name##Target, LLVMInitialize##name##TargetMC, \
   LLVMInitialize##name##AsmPrinter}
constexpr BackEnd back_ends[] = {
    {"nvptx64", XETAL_INITIALISERS(NVPTX)},
};
#undef XETAL_INITIALISERS

void note_diagnostic(LLVMDiagnosticInfoRef diagnostic, void* errors) {
  if (LLVMGetDiagInfoSeverity(diagnostic) != LLVMDSError) return;
  *static_cast<std::string*>(errors) += take_message(LLVMGetDiagInfoDescription(diagnostic));
}

}  // namespace

Machine make_machine(const CpuTarget& cpu) {
  start();
  // LLVM's registry of targets has no lock of its own.
  static std::mutex mutex;
  static std::array<bool, std::size(back_ends)> is_started;
  const std::lock_guard lock(mutex);
  for (size_t i = 0; i < is_started.size(); ++i) {
    if (!cpu.triple.starts_with(back_ends[i].architecture) || std::exchange(is_started[i], true)) continue;
    for (const auto initialise : back_ends[i].initialisers) initialise();
  }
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
