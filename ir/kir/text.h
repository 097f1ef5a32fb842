#pragma once

#include <string>
#include <string_view>

#include "ir/kir/kir.h"

namespace xetal::kir {

/// The kernel as text, from which `parse` recovers it bit for bit. A line is
/// `[%value =] op [type] [immediate] operands`, where the type is that of the result, a value is named by its
/// number, and `#` starts a comment:
///
///     @0 = buffer f64 written
///     function 0 (i64) {
///       %0 = constant i64 0
///       %1 = parameter i64 0
///       %2 = lanes i64 4 %0 %1 {
///         %3 = convert f64 %2
///         store @0 %2 %3
///       }
///     }
std::string print(const Kernel& kernel);

/// Reads one kernel and verifies it. Raises `bad-kir`, with the line and column of a fault in the text.
Kernel parse(std::string_view text);

}  // namespace xetal::kir
