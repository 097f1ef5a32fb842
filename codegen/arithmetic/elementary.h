#pragma once

#include "codegen/arithmetic/terms.h"
#include "codegen/targets/schedule.h"
#include "ir/xir/scalar_op.h"

namespace xetal::codegen {

/// Writes the evaluator's definition of an elementary function, or under fast math a cheaper one. It checks
/// no domain. Only `pow` reads y.
terms::Real write_elementary(const Schedule& schedule, xir::ScalarOp op, terms::Real x, terms::Real y);

/// The part of it for schedules in f32, within a few units of that last place.
terms::Real write_single_elementary(xir::ScalarOp op, terms::Real x, terms::Real y);

}  // namespace xetal::codegen
