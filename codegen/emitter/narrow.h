#pragma once

#include "codegen/emitter/emitter.h"

/// Small Ints in few bits, so that a CPU's vector holds up to eight times as many.
namespace xetal::codegen {

/// The narrowest integer type that holds the range.
kir::Scalar type_holding(xir::Interval range);

/// The narrowest type that holds every item that a group loads, computes or stores. It is i64 unless all of
/// them are small Ints or Bools, and the work is plain arithmetic that cannot fail.
kir::Scalar working_type_of(const FusedGraph& fused, const xir::Group& group);

/// An Int op of such a group. The conversions to and from i64 cancel between one op and the next.
kir::Value write_narrow_op(kir::Builder& out, kir::Scalar type, xir::ScalarOp op,
                           std::span<const Operand> operands);

}  // namespace xetal::codegen
