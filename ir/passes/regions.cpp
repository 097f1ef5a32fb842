#include "ir/passes/regions.h"

#include <algorithm>

#include "ir/passes/cost.h"
#include "ir/passes/fuse.h"

namespace xetal::xir {
namespace {

/// Past this, compiling takes longer than the loop is likely to save.
constexpr double max_region_code = 8000;
/// Generators recurse along chains of nodes.
constexpr NodeId max_region_nodes = 600;

int64_t scratch_items(const Graph& region) {
  const Fusion fusion = fuse(region, {.in_region = true});
  int64_t items = 0;
  for (NodeId id = 0; id < region.size(); ++id) {
    const Node& node = region[id];
    const bool is_stored = fusion.placement[id] == Placement::stored && !is_input(node.op);
    if (is_stored && node.items() > max_register_items) items += node.items();
    for (const Region& inner : node.regions) items += scratch_items(*inner);
  }
  return items;
}

std::optional<std::string> obstacle_in(const Node& node) {
  switch (node.op) {
    case Op::scatter: return "it amends a large array";
    case Op::grade: return "it sorts a large array";
    case Op::find: return "it searches a large array";
    case Op::steps: return "it holds a loop over large arrays";
    case Op::scan:
      if (node.shape[node.number] > max_register_items && scans_in_one_pass(node, true))
        return "it scans a long array";
      return std::nullopt;
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<std::string> obstacle_to_kernel(const Graph& region, const RegionLimits& limits) {
  for (const Node& node : region.nodes) {
    if (std::optional<std::string> obstacle = obstacle_in(node)) return obstacle;
  }
  if (std::ssize(region.inputs) > limits.max_captures) return "it reads too many values from outside";
  if (region_code(region) > max_region_code || region.size() > max_region_nodes)
    return "it is too large for one kernel";
  // Scratch memory belongs to a thread, so a function that calls itself can have none.
  if (scratch_items(region) > (holds(region, Op::recurse) ? 0 : limits.max_scratch_items)) {
    return "its intermediate arrays are too large";
  }
  return std::nullopt;
}

bool fit_in_registers(const Graph& graph, std::span<const NodeId> nodes) {
  int64_t items = 0;
  for (const NodeId node : nodes) {
    if (graph[node].items() > max_register_items) return false;
    items += graph[node].items();
  }
  return items <= 2 * max_register_items;
}

std::vector<NodeId> inline_region(Builder& into, const Graph& region, std::span<const NodeId> inputs) {
  std::vector<NodeId> renamed(region.size());
  for (size_t i = 0; i < inputs.size(); ++i) renamed[region.inputs[i]] = inputs[i];
  const auto rename = [&](std::vector<NodeId> nodes) {
    for (NodeId& node : nodes) node = renamed[node];
    return nodes;
  };
  for (NodeId id = 0; id < region.size(); ++id) {
    if (!is_input(region[id].op)) renamed[id] = into.copy(region[id], rename(region[id].operands));
  }
  return rename(region.results);
}

bool is_arithmetic(const Graph& region) {
  return std::ranges::all_of(region.nodes,
                             [](const Node& node) { return node.rank() == 0 && node.op <= Op::check; });
}

std::optional<Graph> for_one_item(const Graph& region, const Shape& shape) {
  Builder item;
  std::vector<NodeId> renamed(region.size());
  for (NodeId id = 0; id < region.size(); ++id) {
    const Node& node = region[id];
    if (node.rank() > 0 && node.shape != shape) return std::nullopt;
    std::vector<NodeId> operands;
    bool reads_array = false;
    for (const NodeId operand : node.operands) {
      operands.push_back(renamed[operand]);
      reads_array |= region[operand].rank() > 0;
    }
    if (is_input(node.op)) {
      renamed[id] = item.input(node.item, {}, node.range, node.range_is_sure);
    } else if (node.op == Op::view && !reads_array) {
      renamed[id] = operands[0];
    } else if (node.op == Op::cells || (node.op == Op::part && node.rank() > 0)) {
      // At one position, `cells` is a single run of its region.
      Node single = node;
      single.shape.clear();
      single.operands = std::move(operands);
      for (size_t i = node.count; node.op == Op::cells && i < node.operands.size(); ++i) {
        if (region[node.operands[i]].rank() > 0) return std::nullopt;
      }
      if (node.op == Op::cells && node.shape != shape) return std::nullopt;
      if (node.op == Op::part && region[node.operands[0]].op != Op::cells) return std::nullopt;
      renamed[id] = item.add(std::move(single));
    } else if (node.op == Op::map || node.op == Op::select || node.op == Op::check ||
               (node.rank() == 0 && !reads_array)) {
      renamed[id] = item.copy(node, std::move(operands));
    } else {
      return std::nullopt;
    }
  }
  Graph graph = item.graph();
  for (const NodeId result : region.results) graph.results.push_back(renamed[result]);
  return graph;
}

}  // namespace xetal::xir
