#pragma once

#include "codegen/arithmetic/terms.h"
#include "codegen/targets/schedule.h"
#include "ir/xir/scalar_op.h"

/// The language's Int arithmetic. Each function sets the suspect bit where the evaluator would raise.
namespace xetal::codegen::integers {

using terms::Bool;
using terms::Int;
using terms::Real;

/// An Int of a kernel, never a literal, with bounds that hold unless an earlier check has failed.
struct Bounded {
  Int value;
  xir::Interval range;
};

Int add(Bounded a, Bounded b);
Int subtract(Bounded a, Bounded b);
Int multiply(const Schedule& schedule, Bounded a, Bounded b);
Int power(const Schedule& schedule, Bounded base, Bounded exponent);
/// Fails unless x is in the allowed range.
void require_within(Bounded x, xir::Interval allowed);

struct Division {
  Int quotient;
  Int remainder;
};

struct DivisionChoice {
  DivisionMethod method;
  const char* reason;
};

DivisionChoice choose_division(const Schedule& schedule, xir::Interval dividend, xir::Interval divisor);
/// Floored. The builder drops whichever half goes unused.
Division divide(const Schedule& schedule, Bounded dividend, Bounded divisor);

Real to_real(const Schedule& schedule, Bounded x);
/// For a whole number in the given range.
Int to_integer(const Schedule& schedule, Real whole, xir::Interval range);

// Shared by the functions above.

Bool outside(Bounded x, xir::Interval allowed);
bool can_fail(xir::ScalarOp op, Bounded a, Bounded b);
xir::Interval result_range(xir::ScalarOp op, Bounded a, Bounded b);
/// Whether Int arithmetic may rest on the device's Floats.
inline bool has_exact_f64(const Schedule& schedule) {
  return schedule.floats == Floats::f64 && !schedule.device.f64_flaws.inexact_divide;
}
/// Vector units have neither a 64-bit divide nor the upper half of a 64-bit product, but do have Floats.
inline bool prefers_floats(const Schedule& schedule) { return schedule.lanes > 1 && has_exact_f64(schedule); }

}  // namespace xetal::codegen::integers
