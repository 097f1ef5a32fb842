#pragma once

#include <optional>

#include "ir/kir/kir.h"

namespace xetal::kir {

/// How one instruction behaves across the lanes of a `lanes` loop.
struct LaneShape {
  /// What each lane adds to the value of the one before it: 0 for a uniform value, nothing for a varying one.
  std::optional<int64_t> stride = 0;
  /// Of a branch or a loop: lanes may take different ways through it.
  bool diverges = false;
  /// Of a `set`: lanes that are masked off must keep their value.
  bool blends = false;
};

/// The shape of each instruction of the function. Those outside the `lanes` loop are uniform.
std::vector<LaneShape> find_lane_shapes(const Function& function, Value lanes);

}  // namespace xetal::kir
