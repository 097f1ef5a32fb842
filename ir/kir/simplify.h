#pragma once

#include "ir/kir/draft.h"

namespace xetal::kir {

/// Writes a well-typed pure scalar op of one to three operands, or gives a simpler value with the same bits.
Value write_simplified(Draft& draft, Op op, Scalar type, std::span<const Value> operands);

}  // namespace xetal::kir
