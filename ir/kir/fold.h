#pragma once

#include <optional>
#include <span>

#include "ir/kir/kir.h"

namespace xetal::kir {

/// The bits that a pure scalar op gives for constants of type `from`, or nothing where ops.def leaves the
/// result open. `to` is the result's type.
std::optional<int64_t> fold(Op op, Scalar from, Scalar to, std::span<const int64_t> operands);

}  // namespace xetal::kir
