#pragma once

#include <optional>
#include <string>

#include "ir/xir/graph.h"

namespace xetal::xir {

/// What is wrong with a node whose operands are in the graph, if anything. Looks at how it fits its regions,
/// but not inside them.
std::optional<std::string> find_fault(const Graph& graph, const Node& node);

/// Raises an internal error, naming the stage that made the graph, for a fault at any depth.
void verify(const Graph& graph, std::string_view stage);

}  // namespace xetal::xir
