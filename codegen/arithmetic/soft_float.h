#pragma once

#include "codegen/arithmetic/terms.h"

/// IEEE 754 arithmetic on the bits of 64-bit Floats, in integers and without a branch. It rounds to nearest,
/// ties to even, and keeps subnormals, signed zeros and infinities, but not a NaN's sign or payload.
namespace xetal::codegen::soft {

using terms::Bool;
using terms::Int;

Int negate(Int a);
Int magnitude(Int a);
Int add(Int a, Int b);
Int multiply(Int a, Int b);
Int multiply_add(Int a, Int b, Int c);
Int divide(Int a, Int b);
Int square_root(Int a);

/// `how` is floor, ceil or round.
Int whole(kir::Op how, Int a);
/// `how` is eq, ne, lt or le.
Bool compare(kir::Op how, Int a, Int b);

Int from_integer(Int n);
/// Towards zero. Any Int, if it is out of range.
Int to_integer(Int a);

/// The bits of a 32-bit Float are the low half of an Int, whose other half is ignored.
Int from_single(Int single);
Int to_single(Int a);

}  // namespace xetal::codegen::soft
