#pragma once

#include <string>
#include <string_view>

#include "ir/kir/kir.h"

namespace xetal::kir {

/// The kernel as text, from which `parse` recovers it bit for bit.
std::string print(const Kernel& kernel);

/// Reads one kernel and verifies it. Raises `bad-kir`, with the line and column of a fault in the text.
Kernel parse(std::string_view text);

}  // namespace xetal::kir
