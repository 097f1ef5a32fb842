#pragma once

#include "codegen/kernels/plan.h"
#include "runtime/devices/accelerator.h"

namespace xetal::runtime {

/// Does a Find step in host memory, on cells of type `item`. The step's buffer numbers are not used.
void run_find(Accelerator& cpu, const codegen::Find& find, kir::Scalar item, const void* table,
              const void* wanted, int64_t* result);

}  // namespace xetal::runtime
