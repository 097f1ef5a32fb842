#include "codegen/llvm/module.h"

// The linker marks the ends of the sections that cmake/LazyLlvm.cmake names.
using Constructor = void (*)();
extern const Constructor first_constructor[] asm("__start_llvm_constructors");
extern const Constructor end_of_constructors[] asm("__stop_llvm_constructors");
extern const Constructor first_other_constructor[] asm("__start_llvm_other_constructors");
extern const Constructor end_of_other_constructors[] asm("__stop_llvm_other_constructors");

namespace xetal::codegen::ll {
namespace {

void run(const Constructor* first, const Constructor* end) {
  for (; first != end; ++first) (*first)();
}

}  // namespace

void run_static_constructors() { run(first_constructor, end_of_constructors); }

void run_other_back_ends_constructors() { run(first_other_constructor, end_of_other_constructors); }

}  // namespace xetal::codegen::ll
