#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "codegen/kernels/plan.h"

namespace xetal::codegen {

/// The nearest f32, except that a finite number stays finite: programs write 1e300 for "large", and multiply
/// it by 0.
inline float to_single(double number) {
  constexpr double largest = std::numeric_limits<float>::max();
  return static_cast<float>(std::isfinite(number) ? std::clamp(number, -largest, largest) : number);
}

/// Generators write every Float as an f64. This gives the kernel in the schedule's own Floats:
///
///   f32     Each f64 becomes an f32, in buffers too. A scalar argument becomes an i64 with the bits of one.
///   soft64  Each f64 becomes an i64 with its bits.
///   f64     Only the ops that the device gets wrong are done in integers.
kir::Kernel legalise_floats(const kir::Kernel& kernel, const Schedule& schedule);

/// The same for each kernel of a plan, and for its buffers.
void legalise_floats(Plan& plan, const Schedule& schedule);

}  // namespace xetal::codegen
