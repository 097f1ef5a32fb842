#pragma once

#include <vector>

#include "runtime/devices/opencl/driver.h"

namespace xetal::runtime::opencl {

/// In the order of `find_devices`.
const std::vector<cl_device_id>& device_handles();

/// The platform, the device and their versions.
std::string identify(cl_device_id device);

}  // namespace xetal::runtime::opencl
