#pragma once

#include <span>
#include <string_view>

#include "codegen/targets/description.h"

namespace xetal::codegen {

/// Real devices that can be planned for in their absence. Each `name` is as `--arch` takes it.
std::span<const DeviceDescription> known_devices();

/// Null if there is none of that name.
const DeviceDescription* find_known_device(std::string_view name);

/// The description of a device that is to do only what a known one also can. Raises `unknown-arch`, and
/// `bad-schedule` for the CPU.
DeviceDescription held_to(DeviceDescription device, std::string_view known_name);

}  // namespace xetal::codegen
