#pragma once

#include "codegen/kernels/plan.h"
#include "runtime/devices/accelerator.h"

namespace xetal::runtime {

/// Does a Grade step in host memory, on keys of type `item`. The step's buffer numbers are not used.
void run_grade(Accelerator& cpu, const codegen::Grade& grade, kir::Scalar item, const void* keys,
               void* result);

}  // namespace xetal::runtime
