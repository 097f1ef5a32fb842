#pragma once

#include "ir/xir/graph.h"

namespace xetal::xir {

/// Bounds the Int state of a `loop`, `repeat` or `steps` node whose operands are in the graph, and drops the
/// checks in its body that those bounds rule out.
void bound_state(const Graph& graph, Node& loop);

/// Drops the checks for overflow that the condition of a `branch` node rules out in its arms.
void use_condition(const Graph& graph, Node& branch);

}  // namespace xetal::xir
