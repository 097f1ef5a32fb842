#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/devices/device.h"

namespace xetal::runtime::cuda {

/// The cards, in the driver's order. Their `name` is left to the caller.
std::vector<codegen::DeviceDescription> find_devices();
/// When there are none: the reason, and what to do.
std::string why_absent();

/// Opens the one that `find_devices` gives at this position. Raises `no-device` if the card is retired, or
/// cannot run the description's `arch`.
std::unique_ptr<Device> open_device(size_t position, codegen::DeviceDescription description);

}  // namespace xetal::runtime::cuda
