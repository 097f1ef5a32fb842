#pragma once

#include <memory>
#include <vector>

#include "runtime/devices/device.h"

namespace xetal::runtime::vulkan {

/// Those with Vulkan 1.2 and integers of every width: discrete GPUs, other GPUs, and then CPUs. Their `name`
/// is left to the caller.
std::vector<codegen::DeviceDescription> find_devices();

/// Opens the one that `find_devices` gives at this position.
std::unique_ptr<Device> open_device(size_t position, codegen::DeviceDescription description);

}  // namespace xetal::runtime::vulkan
