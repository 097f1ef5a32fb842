#pragma once

#include "ir/xir/graph.h"

namespace xetal::xir {

struct Pruned {
  Graph graph;
  std::vector<size_t> kept_inputs;  ///< For each input that is left, its number before.
};

/// The graph with these results, and without the nodes that neither they nor an obligation need.
/// The first `fixed_inputs` inputs stay even if nothing reads them.
Pruned prune(const Graph& graph, const std::vector<NodeId>& results, size_t fixed_inputs = 0);

}  // namespace xetal::xir
