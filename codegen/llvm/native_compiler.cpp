#include "codegen/llvm/native_compiler.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <tuple>

#include "codegen/llvm/library.h"
#include "codegen/llvm/lower_kernel.h"
#include "codegen/llvm/native_call.h"
#include "ir/kir/vectorise.h"
#include "lang/diagnostics/diagnostic.h"

namespace xetal::codegen {
namespace {

/// Kernel IR arrives simplified, hoisted and in vectors. What is left is to put its variables in registers.
constexpr const char* passes = "function(sroa,early-cse,simplifycfg)";

/// A module in a context of its own, so that nothing piles up from one compilation to the next.
class Module {
 public:
  Module(const CpuTarget& target, LLVMTargetMachineRef machine)
      : machine_(machine),
        context_(LLVMContextCreate()),
        module_(LLVMModuleCreateWithNameInContext("xetal", context_.get())) {
    LLVMContextSetDiagnosticHandler(context_.get(), note_diagnostic, &errors_);
    LLVMSetTarget(module_, target.triple.c_str());
    const ll::Owned<LLVMTargetDataRef, LLVMDisposeTargetData> layout(LLVMCreateTargetDataLayout(machine));
    LLVMSetModuleDataLayout(module_, layout.get());
  }

  [[nodiscard]] LLVMModuleRef get() const { return module_; }

  /// This build of LLVM has no assertions, and may crash on what its verifier would refuse.
  void verify() const {
    char* message = nullptr;
    const bool broken = LLVMVerifyModule(module_, LLVMReturnStatusAction, &message);
    const std::string text = ll::take_message(message);
    if (broken) internal_error("the LLVM back end wrote an invalid module: " + text);
  }

  std::string compile(NativeForm form) {
    std::string code;
    try {
      optimise();
      code =
          form == NativeForm::llvm_ir ? ll::take_message(LLVMPrintModuleToString(module_)) : generate(form);
    } catch (const Failure&) {
      std::ignore = context_.release();  // See ll::start.
      throw;
    }
    if (!errors_.empty()) internal_error("LLVM: " + errors_);
    return code;
  }

 private:
  static void note_diagnostic(LLVMDiagnosticInfoRef diagnostic, void* errors) {
    if (LLVMGetDiagInfoSeverity(diagnostic) != LLVMDSError) return;
    *static_cast<std::string*>(errors) += ll::take_message(LLVMGetDiagInfoDescription(diagnostic));
  }

  void optimise() {
    const ll::Owned<LLVMPassBuilderOptionsRef, LLVMDisposePassBuilderOptions> options(
        LLVMCreatePassBuilderOptions());
    ll::check(LLVMRunPasses(module_, passes, machine_, options.get()), "optimising");
  }

  std::string generate(NativeForm form) {
    char* message = nullptr;
    LLVMMemoryBufferRef buffer = nullptr;
    const LLVMCodeGenFileType type = form == NativeForm::object ? LLVMObjectFile : LLVMAssemblyFile;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine_, module_, type, &message, &buffer)) {
      internal_error("LLVM, while generating code: " + ll::take_message(message));
    }
    const ll::Owned<LLVMMemoryBufferRef, LLVMDisposeMemoryBuffer> owned(buffer);
    return {LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)};
  }

  LLVMTargetMachineRef machine_;
  std::string errors_;
  ll::Owned<LLVMContextRef, LLVMContextDispose> context_;
  LLVMModuleRef module_;  ///< The context owns it.
};

}  // namespace

struct NativeCompiler::Machine {
  explicit Machine(const CpuTarget& cpu) {
    ll::start();
    LLVMTargetRef target = nullptr;
    char* message = nullptr;
    if (LLVMGetTargetFromTriple(cpu.triple.c_str(), &target, &message)) {
      internal_error("LLVM: " + ll::take_message(message));
    }
    handle.reset(LLVMCreateTargetMachine(target, cpu.triple.c_str(), cpu.model.c_str(), cpu.features.c_str(),
                                         LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelSmall));
  }

  ll::Owned<LLVMTargetMachineRef, LLVMDisposeTargetMachine> handle;
};

std::string native_symbol(std::string_view module, size_t kernel) {
  return std::string(module) + "_" + std::to_string(kernel);
}

NativeCompiler::NativeCompiler(CpuTarget target) : target_(std::move(target)) {}
NativeCompiler::~NativeCompiler() = default;

std::string NativeCompiler::compile(std::span<const kir::Kernel* const> kernels, std::string_view name,
                                    NativeForm form) {
  if (!machine_) machine_ = std::make_unique<Machine>(target_);
  Module module(target_, machine_->handle.get());
  for (size_t i = 0; i < kernels.size(); ++i) {
    ll::lower_kernel(module.get(), target_, kir::vectorise(*kernels[i]), native_symbol(name, i),
                     stack_need(*kernels[i]).stack_bytes > 0);
  }
  module.verify();
  return module.compile(form);
}

}  // namespace xetal::codegen
