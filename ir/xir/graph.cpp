#include "ir/xir/graph.h"

#include <algorithm>
#include <bit>

#include "lang/values/array.h"

namespace xetal::xir {

Interval AxisMap::range(const Shape& shape) const {
  Interval bounds{offset, offset};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t reach = strides[axis] * std::max<int64_t>(shape[axis] - 1, 0);
    (reach < 0 ? bounds.low : bounds.high) += reach;
  }
  return bounds;
}

int64_t Node::items() const { return item_count(shape); }

Known Node::known() const {
  if (op == Op::constant && item == Item::real) return {.real = std::bit_cast<double>(number)};
  return {.range = range};
}

std::vector<NodeId> Graph::parts(NodeId node) const {
  std::vector<NodeId> found;
  for (NodeId id = node + 1; id < size() && nodes[id].op == Op::part; ++id) found.push_back(id);
  return found;
}

bool holds(const Node& node, Op op) {
  return node.op == op ||
         std::ranges::any_of(node.regions, [&](const Region& region) { return holds(*region, op); });
}

bool holds(const Graph& graph, Op op) {
  return std::ranges::any_of(graph.nodes, [&](const Node& node) { return holds(node, op); });
}

Captures captures_of(const Node& node, size_t region) {
  const size_t inputs = node.regions[region]->inputs.size();
  if (node.op == Op::branch) return {0, region == 0 ? 1 : 1 + node.count, inputs};
  if (node.op == Op::reduce || node.op == Op::scan) return {2, 1, inputs - 2};
  return {node.count, node.count, inputs - node.count};
}

}  // namespace xetal::xir
