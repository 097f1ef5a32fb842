#include "codegen/llvm/library.h"

#include <llvm-c/Core.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/Target.h>

#include "lang/diagnostics/diagnostic.h"

namespace xetal::codegen::ll {

void start() {
  [[maybe_unused]] static const bool started = [] {
    run_static_constructors();
    LLVMInstallFatalErrorHandler([](const char* reason) { internal_error(std::string("LLVM: ") + reason); });
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    return true;
  }();
}

std::string take_message(char* message) {
  const Owned<char*, LLVMDisposeMessage> owned(message);
  return message ? message : "";
}

void check(LLVMErrorRef error, std::string_view activity) {
  if (!error) return;
  const Owned<char*, LLVMDisposeErrorMessage> message(LLVMGetErrorMessage(error));
  internal_error("LLVM, while " + std::string(activity) + ": " + message.get());
}

}  // namespace xetal::codegen::ll
