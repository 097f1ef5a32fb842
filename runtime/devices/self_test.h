#pragma once

#include "runtime/devices/accelerator.h"

namespace xetal::runtime {

/// The device's description, with the flaws that its driver does not report. One short launch for each width
/// of Float finds them, and the disk cache keeps the answer. The device's counters stay as they were.
codegen::DeviceDescription examine(Accelerator& device);

}  // namespace xetal::runtime
