#pragma once

#include "ir/xir/graph.h"

namespace xetal::xir {

/// Works out the range of a node's items, and whether it can fail, from those of its operands in the graph.
void infer_facts(const Graph& graph, Node& node);

/// Whether any value will do for each of the node's items.
bool is_unspecified(const Graph& graph, NodeId node);

/// The range widened to one of a few classes. What reaches a kernel's code or a cache key goes through this,
/// so that a value that changes a little changes neither.
Interval coarsened(Interval range);

/// How many items a reduction or a scan folds along its axis.
int64_t fold_length(const Graph& graph, const Node& fold);

/// Whether a view reads every item of its operand.
bool view_covers(const Node& view, const Shape& source);

}  // namespace xetal::xir
