#pragma once

#include <optional>

#include "ir/kir/kir.h"

namespace xetal::kir {

/// The start of a resumable kernel's state. The host writes it before each launch, and reads it afterwards.
struct ResumeHeader {
  int64_t is_unfinished = 0;     ///< Set by a work-item that has stopped before its end.
  int64_t ran_out_of_turns = 0;  ///< Set by one that may have stopped elsewhere than at a barrier.
  int64_t is_resumed = 0;
  int64_t passes_barrier = 0;  ///< Only if none ran out of turns in the launch before.
  int64_t turns = 0;           ///< For each work-item, in all its loops together.
  /// A launch is one row of groups, which stand for consecutive groups of the original grid.
  int64_t first_group = 0;
  int64_t groups = 0;
  int64_t grid_width = 1;
  int64_t grid_height = 1;
};

/// A kernel whose work-items stop when they have used their turns, and go on in the next launch. It takes one
/// more buffer, last: the header, and then this many 64-bit words for each work-item and for each group.
struct Resumable {
  Kernel kernel;
  int64_t item_words = 0;
  int64_t group_words = 0;
};

/// Nothing if the kernel's loops are all known to be short. Takes one function, with no vectors or shuffles.
///
/// Turns are counted as a driver does that runs work-items in lockstep: a loop that is skipped takes one too.
/// A work-item may overrun its turns by one pass over the kernel.
std::optional<Resumable> make_resumable(const Kernel& kernel);

}  // namespace xetal::kir
