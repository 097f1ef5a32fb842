#pragma once

#include <span>

#include "ir/kir/divergence.h"

namespace xetal::kir {

/// Whether a lane that is masked off during a `set` of the variable could later read what the `set` wrote,
/// were it to ignore the mask. `path` is the blocks from the body of the `lanes` loop down to that of the
/// `set`.
///
/// The answer is no for the state of a loop like Mandelbrot's, whose lanes go idle only to leave. Such state
/// needs no select, and so does not wait for the test that ends the loop; a counter even stays scalar.
bool idle_lanes_read(const Function& function, std::span<const LaneShape> shapes, Value variable,
                     std::span<const BlockId> path);

}  // namespace xetal::kir
