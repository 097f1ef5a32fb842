#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ir/kir/kir.h"

namespace xetal::kir {

/// The first rule of kir.h or ops.def that the kernel breaks, in words.
std::optional<std::string> find_fault(const Kernel& kernel);

/// Raises an internal error if the kernel has a fault, naming the stage that made it.
void verify(const Kernel& kernel, std::string_view stage = "kernel generation");

}  // namespace xetal::kir
