#pragma once

#include "codegen/kernels/plan.h"

namespace xetal::runtime {

/// Does a Grade step in host memory, on keys of type `item`. The step's buffer numbers are not used.
void run_grade(const codegen::Grade& grade, kir::Scalar item, const void* keys, int64_t* result);

/// Writes only the first `count` positions of that result, and when they are few does not sort the rest.
void run_grade_prefix(const codegen::Grade& grade, kir::Scalar item, const void* keys, int64_t count,
                      int64_t* result);

}  // namespace xetal::runtime
