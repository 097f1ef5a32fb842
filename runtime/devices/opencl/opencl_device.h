#pragma once

#include <memory>
#include <vector>

#include "runtime/devices/device.h"

namespace xetal::runtime::opencl {

/// The devices of all platforms, with GPUs first, and otherwise by name: the loader's order varies. Their
/// `name` is left to the caller.
std::vector<codegen::DeviceDescription> find_devices();

/// Opens the one that `find_devices` gives at this position.
std::unique_ptr<Device> open_device(size_t position, codegen::DeviceDescription description);
/// The same, but its kernels reach the driver as SPIR-V.
std::unique_ptr<Device> open_spirv_device(size_t position, codegen::DeviceDescription description);

}  // namespace xetal::runtime::opencl
