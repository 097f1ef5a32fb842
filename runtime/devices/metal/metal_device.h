#pragma once

#include <vector>

#include "runtime/devices/device.h"

namespace xetal::runtime::metal {

/// The GPUs that have Metal 3, and so 64-bit integers. None off a Mac.
std::vector<codegen::DeviceDescription> find_devices();
std::unique_ptr<Device> open_device(size_t position, codegen::DeviceDescription description);

}  // namespace xetal::runtime::metal
