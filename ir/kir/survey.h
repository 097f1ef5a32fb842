#pragma once

#include <span>

#include "ir/kir/divergence.h"

namespace xetal::kir {

/// What `vectorise` needs to know of a block, and of those inside it, to choose its code.
struct BlockSurvey {
  int size = 0;             ///< Instructions.
  int cost = 0;             ///< Roughly, in vector additions.
  int vector_accesses = 0;  ///< Loads and stores whose index differs between lanes.
  /// It holds an op that would ignore an empty mask: a scalar access, a loop or a scalar division.
  bool needs_active_lane = false;
  bool has_narrow_access = false;  ///< To items of one or two bytes, which few processors can mask.
  bool reads_what_is_written = false;
  /// Its turns cannot share a vector.
  bool needs_one_lane = false;
};

BlockSurvey survey_block(const Kernel& kernel, const Function& function, std::span<const LaneShape> shapes,
                         BlockId block);

}  // namespace xetal::kir
