#pragma once

#include "codegen/kernels/plan.h"

namespace xetal::runtime {

/// Does a Grade step in host memory, on keys of type `item`. The step's buffer numbers are not used.
void run_grade(const codegen::Grade& grade, kir::Scalar item, const void* keys, int64_t* result);

}  // namespace xetal::runtime
