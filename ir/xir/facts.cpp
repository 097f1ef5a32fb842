#include "ir/xir/facts.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace xetal::xir {
namespace {

bool any_can_fail(const std::vector<Region>& regions) {
  return std::ranges::any_of(
      regions, [](const Region& region) { return std::ranges::any_of(region->nodes, &Node::can_fail); });
}

void take_range(Node& node, const Node& source) {
  node.range = source.range;
  node.range_is_sure = source.range_is_sure;
}

void join_range(Node& node, const Node& source) {
  node.range = node.range.joined(source.range);
  node.range_is_sure &= source.range_is_sure;
}

void infer_map(const Graph& graph, Node& node) {
  Known known[2];
  for (size_t i = 0; i < node.operands.size(); ++i) {
    known[i] = graph[node.operands[i]].known();
    node.range_is_sure &= graph[node.operands[i]].range_is_sure;
  }
  const std::span<const Known> operands(known, node.operands.size());
  const Item item = graph[node.operands[0]].item;
  node.range = result_range(node.scalar, item, operands);
  node.can_fail = can_fail(node.scalar, item, operands);
  node.range_is_sure &= !node.can_fail;
}

/// The range covers the partial results too.
void infer_fold(const Graph& graph, Node& node) {
  if (!node.regions.empty()) {
    node.can_fail = any_can_fail(node.regions);
    return;
  }
  const Node& source = graph[node.operands[0]];
  const Interval item = source.range;
  const int64_t length = source.shape[node.number];
  if (node.item == Item::integer) {
    take_range(node, source);
    Interval sum;
    if (node.scalar == ScalarOp::min || node.scalar == ScalarOp::max) return;
    if (node.scalar == ScalarOp::add && !__builtin_mul_overflow(item.low, length, &sum.low) &&
        !__builtin_mul_overflow(item.high, length, &sum.high)) {
      node.range = item.joined(sum);
      return;
    }
    if (node.scalar == ScalarOp::mul && item.within({-1, 1})) {
      node.range = {item.low < 0 ? -1 : 0, 1};
      return;
    }
    node.range = {};
  }
  const Known anything[2];
  node.can_fail = can_fail(node.scalar, node.item, anything);
}

void infer_part(const Graph& graph, Node& node) {
  const Node& whole = graph[node.operands[0]];
  if (whole.op == Op::compact && node.number == 0) take_range(node, graph[whole.operands[1]]);
  if (whole.regions.empty()) return;
  bool is_first = true;
  for (const Region& region : whole.regions) {
    const NodeId result = region->results[node.number + (whole.op == Op::loop ? 1 : 0)];
    if (is_unspecified(*region, result)) continue;
    if (std::exchange(is_first, false)) take_range(node, (*region)[result]);
    join_range(node, (*region)[result]);
  }
}

}  // namespace

void infer_facts(const Graph& graph, Node& node) {
  const auto operand = [&](size_t i) -> const Node& { return graph[node.operands[i]]; };
  if (!is_input(node.op)) {
    node.range = {};
    node.range_is_sure = true;
    node.can_fail = false;
  }
  switch (node.op) {
    case Op::input:
    case Op::argument:
    case Op::unspecified:
    case Op::bin_sums:
    case Op::compact: break;
    case Op::constant: node.range = {node.number, node.number}; break;
    case Op::iota: node.range = node.axes[0].range(node.shape); break;
    case Op::map: infer_map(graph, node); break;
    case Op::select:
      take_range(node, operand(1));
      join_range(node, operand(2));
      break;
    case Op::check: node.can_fail = true; break;
    case Op::position:
      node.range = {0, node.number - 1};
      node.can_fail = !operand(0).range.within({1, node.number});
      break;
    case Op::view:
    case Op::reshape:
    case Op::sort:
    case Op::gather: take_range(node, operand(0)); break;
    case Op::concat:
      take_range(node, operand(0));
      for (const NodeId piece : node.operands) join_range(node, graph[piece]);
      break;
    case Op::scatter:
      take_range(node, operand(0));
      join_range(node, operand(2));
      break;
    case Op::replicate: take_range(node, operand(1)); break;
    case Op::grade: node.range = {1, node.shape[0]}; break;
    case Op::find: node.range = {1, operand(0).shape[0] + 1}; break;
    case Op::reduce:
    case Op::scan: infer_fold(graph, node); break;
    case Op::cells:
    case Op::branch:
    case Op::repeat:
    case Op::steps: node.can_fail = any_can_fail(node.regions); break;
    // Work that never ends must not be dropped either.
    case Op::loop:
    case Op::call:
    case Op::recurse: node.can_fail = true; break;
    case Op::part: infer_part(graph, node); break;
  }
  if (node.item == Item::real) node.range = {};
  if (node.item == Item::boolean && node.op != Op::constant) node.range = {0, 1};
  if (node.item != Item::integer || node.range == Interval{}) node.range_is_sure = true;
}

bool is_unspecified(const Graph& graph, NodeId node) {
  if (graph[node].op == Op::view) node = graph[node].operands[0];
  return graph[node].op == Op::unspecified;
}

Interval coarsened(Interval range) {
  if (range.within({0, 1})) return {0, 1};
  Interval wide;
  for (const int bits : {31, 51}) {
    const int64_t bound = (int64_t{1} << bits) - 1;
    if (range.within({-bound, bound})) {
      wide = {-bound, bound};
      break;
    }
  }
  if (range.low >= 0) wide.low = std::min<int64_t>(range.low, 1);
  return wide;
}

int64_t fold_length(const Graph& graph, const Node& fold) {
  return graph[fold.operands[0]].shape[fold.number];
}

bool view_covers(const Node& view, const Shape& source) {
  const auto sweeps = [&](size_t from, size_t axis) {
    if (std::abs(view.axes[from].strides[axis]) != 1 || view.shape[axis] < source[from]) return false;
    return std::ranges::count_if(view.axes, [&](const AxisMap& map) { return map.strides[axis] != 0; }) == 1;
  };
  for (size_t from = 0; from < source.size(); ++from) {
    bool is_swept = source[from] == 1;
    for (size_t axis = 0; axis < view.rank(); ++axis) is_swept |= sweeps(from, axis);
    if (!is_swept) return false;
  }
  return true;
}

}  // namespace xetal::xir
