#pragma once

#include <optional>
#include <span>
#include <unordered_map>

#include "ir/xir/graph.h"

namespace xetal::xir {

/// Adds nodes to a graph in their simplest form: equal nodes are shared, views compose, and arithmetic on a
/// range stays a range. An array without items is always a view of a constant, so no kernel meets one.
/// Arguments must fit the op; a reference to a node lasts only until the next is added.
class Builder {
 public:
  /// Given to each new node.
  Span source;

  const Node& operator[](NodeId node) const { return graph_[node]; }
  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] NodeId size() const { return graph_.size(); }
  /// Forgets the nodes from `size` on.
  void truncate(NodeId size);

  /// Notes that a node is known not to fail, so that it need not be computed unless it is read.
  void discharge(NodeId node) { graph_.nodes[node].can_fail = false; }

  /// Gives a node the range that was proved for another with the same items.
  void assume_range(NodeId node, const Node& same) {
    graph_.nodes[node].range = same.range;
    graph_.nodes[node].range_is_sure = same.range_is_sure;
  }

  NodeId input(Item item, Shape shape, Interval range = {}, bool range_is_sure = true);
  NodeId argument(Item item, Interval range = {});
  NodeId constant(Item item, int64_t bits);
  NodeId integer(int64_t number) { return constant(Item::integer, number); }
  NodeId zeros(Item item, Shape shape);
  NodeId unspecified(Item item, Shape shape);
  /// Nothing if the items would be too near the limits of an Int for index arithmetic.
  std::optional<NodeId> iota(Shape shape, AxisMap items);
  /// A scalar that, unlike a constant, stays out of the kernel's code.
  NodeId extent(int64_t length) { return *iota({}, {length}); }
  /// The vector first, first + 1, ...
  NodeId count_from(int64_t first, int64_t length) { return *iota({length}, {first, {1}}); }

  NodeId map(ScalarOp op, std::vector<NodeId> operands);
  /// From Bool to Int, from either to Float, or with a check from Int to Bool.
  NodeId cast(NodeId array, Item to);
  NodeId select(NodeId condition, NodeId yes, NodeId no);
  NodeId check(NodeId fails);
  /// As `check`, where nothing reads the result.
  void require_none(NodeId fails);
  NodeId position(NodeId from_one, int64_t extent);

  NodeId view(NodeId array, Shape shape, std::vector<AxisMap> axes);
  /// Repeats the array along the other axes of `shape`; its own are those from `first_axis` on.
  NodeId broadcast(NodeId array, Shape shape, size_t first_axis = 0);
  NodeId reshape(NodeId array, Shape shape);
  NodeId concat(size_t axis, const std::vector<NodeId>& pieces);

  NodeId gather(NodeId array, NodeId positions);
  NodeId scatter(NodeId array, NodeId positions, NodeId cells);
  /// `op` is reduce or scan.
  NodeId fold(Op op, ScalarOp by, NodeId array, size_t axis);

  /// Gives the two parts.
  std::pair<NodeId, NodeId> compact(NodeId mask, NodeId items);

  /// Adds a node with the facts that it already has, and shares it with no other.
  NodeId adopt(Node node);
  /// Adds a node that is complete but for its facts, as it is.
  NodeId add(Node node);
  /// Adds a node that has regions and several results, and gives its parts.
  std::vector<NodeId> add_with_parts(Node node);
  /// The results of `recurse` are typed like these nodes.
  std::vector<NodeId> recurse(std::vector<NodeId> arguments, int64_t depth, std::span<const Node> results);
  /// Adds a node like one of another graph, on these operands, and simplifies it again.
  NodeId copy(const Node& node, std::vector<NodeId> operands);

 private:
  [[nodiscard]] std::optional<NodeId> repeated_scalar(NodeId array) const;
  std::optional<NodeId> map_of_iotas(ScalarOp op, std::span<const NodeId> operands, const Shape& shape);
  std::optional<NodeId> view_of_piece(const Node& concat, const Shape& shape, std::vector<AxisMap> axes);
  std::optional<NodeId> reshape_as_view(NodeId array, const Shape& shape);
  std::optional<NodeId> reshape_pieces(const Node& concat, const Shape& shape);

  Graph graph_;
  std::unordered_multimap<uint64_t, NodeId> shared_;
};

/// The view that changes nothing.
std::vector<AxisMap> identity_axes(size_t rank);

}  // namespace xetal::xir
