#pragma once

#include <span>
#include <string>

#include "ir/kir/kir.h"

namespace xetal::codegen {
struct HostWork;
}

namespace xetal::codegen::mojo {

std::string_view type_name(kir::Scalar type);
/// Reads back with exactly these bits and this type.
std::string literal(kir::Scalar type, int64_t bits);

/// For groups of one work-item. Each kernel takes its buffers, its scalars, the suspect bit and its group.
std::string print_kernels(std::span<const kir::Kernel* const> kernels);

/// A function for each plan, from its inputs to its results; and `main`, if there is a script.
std::string print_host(const HostWork& work);

}  // namespace xetal::codegen::mojo
