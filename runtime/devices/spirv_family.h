#pragma once

#include <memory>
#include <vector>

#include "runtime/devices/device.h"

/// The devices called `spirv:N`: those of Vulkan, and then the OpenCL devices that take SPIR-V.
namespace xetal::runtime::spirv {

std::vector<codegen::DeviceDescription> find_devices();
std::unique_ptr<Device> open_device(size_t position, codegen::DeviceDescription description);

}  // namespace xetal::runtime::spirv
