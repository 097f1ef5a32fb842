#pragma once

#include "codegen/kernels/plan.h"

namespace xetal::codegen {

/// Adds the steps that grade keys of any number type into a buffer of i64: the routine on a CPU, and a merge
/// sort on a GPU.
void plan_grade(Plan& plan, const Schedule& schedule, const Grade& grade, std::vector<Span> sources);

}  // namespace xetal::codegen
