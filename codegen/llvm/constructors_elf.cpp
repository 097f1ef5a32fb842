#include "codegen/llvm/library.h"

// The linker marks the ends of the section that cmake/LazyLlvm.cmake names.
using Constructor = void (*)();
extern const Constructor first_constructor[] asm("__start_llvm_constructors");
extern const Constructor end_of_constructors[] asm("__stop_llvm_constructors");

namespace xetal::codegen::ll {

void run_static_constructors() {
  for (const Constructor* constructor = first_constructor; constructor != end_of_constructors;
       ++constructor) {
    (*constructor)();
  }
}

}  // namespace xetal::codegen::ll
