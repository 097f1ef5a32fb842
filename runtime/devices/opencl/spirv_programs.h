#pragma once

#include <span>

#include "ir/kir/kir.h"
#include "runtime/devices/opencl/driver.h"

namespace xetal::runtime::opencl {

/// Whether the device takes SPIR-V 1.0 with 64-bit addresses, through `clCreateProgramWithIL`.
bool takes_spirv(cl_device_id device);

/// Needs `takes_spirv`: a driver that does not may hang.
cl_program create_spirv_program(cl_context context, std::span<const kir::Kernel* const> kernels);

}  // namespace xetal::runtime::opencl
