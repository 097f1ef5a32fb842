#pragma once

#include <memory>

#include "runtime/devices/device.h"

namespace xetal::runtime {

/// The device itself, unless it or the user bounds the turns of loops. Then a kernel with long loops is made
/// resumable, and one launch of it becomes as many as it takes. Those wait for the device.
std::unique_ptr<Device> with_bounded_loops(std::unique_ptr<Device> device, int asked_turns);

/// No driver reports its bound. Mesa's llvmpipe, which is under lavapipe and rusticl, has one; others give 0.
int64_t max_loop_turns_of(std::string_view model);

}  // namespace xetal::runtime
