#pragma once

#include <optional>
#include <string>

#include "ir/xir/builder.h"

/// What can be done with a region besides running it as it is.
namespace xetal::xir {

/// What a device allows the code of one work-item.
struct RegionLimits {
  bool allows_calls = true;
  int64_t max_scratch_items = 0;
  int max_captures = 0;
};

/// Why the region cannot run inside a kernel, if it cannot.
std::optional<std::string> obstacle_to_kernel(const Graph& region, const RegionLimits& limits);
/// Whether all these nodes fit in registers, as what a loop carries or a branch gives must.
bool fit_in_registers(const Graph& graph, std::span<const NodeId> nodes);

/// Adds the region's nodes to another graph, with these nodes as its inputs, and gives its results there.
std::vector<NodeId> inline_region(Builder& into, const Graph& region, std::span<const NodeId> inputs);

/// Whether the region is only scalar arithmetic, so that inlining it on arrays applies it to each item.
bool is_arithmetic(const Graph& region);

/// The region for one item, if all of its arrays have this shape and no item depends on another.
std::optional<Graph> for_one_item(const Graph& region, const Shape& shape);

}  // namespace xetal::xir
