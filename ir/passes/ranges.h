#pragma once

#include "ir/xir/graph.h"

namespace xetal::xir {

/// Bounds the Int state of a `loop`, `repeat` or `steps` node whose operands are in the graph, and drops the
/// checks in its body that those bounds rule out.
void bound_state(const Graph& graph, Node& loop);

}  // namespace xetal::xir
