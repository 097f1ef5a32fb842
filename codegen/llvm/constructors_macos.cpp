#include "codegen/llvm/module.h"

// LLVM's libraries are linked as they come, so the loader has already run their constructors.
namespace xetal::codegen::ll {

void run_static_constructors() {}

void run_other_back_ends_constructors() {}

}  // namespace xetal::codegen::ll
