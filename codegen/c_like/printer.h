#pragma once

#include <span>
#include <string>

#include "codegen/c_like/dialect.h"
#include "ir/kir/kir.h"

namespace xetal::codegen::c_like {

std::string kernel_name(size_t kernel);

/// Source for kernels of one function and no vectors. Each takes its buffers, then its scalars, then a buffer
/// of one 32-bit integer for the suspect bit. No name in it comes from the user's program.
std::string print_module(std::span<const kir::Kernel* const> kernels, const Dialect& dialect);

}  // namespace xetal::codegen::c_like
