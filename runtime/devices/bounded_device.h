#pragma once

#include <memory>

#include "runtime/devices/device.h"

namespace xetal::runtime {

/// The device itself, unless its description has a `max_loop_turns`. Then a kernel with long loops is made
/// resumable, and one launch of it becomes as many as it takes. Those wait for the device.
std::unique_ptr<Device> with_bounded_loops(std::unique_ptr<Device> device);

/// No driver reports its bound. Mesa's llvmpipe, which is under lavapipe and rusticl, has one; others give 0.
int64_t max_loop_turns_of(std::string_view model);

}  // namespace xetal::runtime
