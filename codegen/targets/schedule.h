#pragma once

#include <array>

#include "codegen/targets/description.h"

namespace xetal::codegen {

enum class Math : uint8_t { exact, fast };

/// How work is laid onto one device.
struct Schedule {
  DeviceDescription device;
  Math math = Math::exact;
  int lanes = 1;       ///< 64-bit items in one vector.
  int group_size = 1;  ///< Work-items in a group: a power of two.
  int tile = 1;        ///< The edge of a product's tile in shared memory.
  /// Cheaper checks that may raise a false alarm, after which the work is planned again without them.
  bool conservative_checks = true;
};

Schedule choose_schedule(const DeviceDescription& device, Math math);

/// The work-items of one launch. Dimension 0 varies fastest.
struct Grid {
  std::array<int64_t, 3> groups = {1, 1, 1};
  std::array<int, 3> group_size = {1, 1, 1};
};

}  // namespace xetal::codegen
