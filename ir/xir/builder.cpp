#include "ir/xir/builder.h"

#include <algorithm>

#include "ir/xir/facts.h"
#include "ir/xir/hash.h"
#include "lang/values/cells.h"

namespace xetal::xir {
namespace {

/// Leaves index arithmetic room to scale and add the items of a range without overflow.
constexpr double max_iota_magnitude = 0x1p50;

bool is_shared(const Node& node) { return !is_input(node.op) && node.regions.empty() && node.op < Op::cells; }

uint64_t sharing_key(const Node& node) {
  uint64_t key = mix(mix(static_cast<uint64_t>(node.op), static_cast<uint64_t>(node.scalar)), node.number);
  for (const NodeId operand : node.operands) key = mix(key, operand);
  for (const int64_t extent : node.shape) key = mix(key, extent);
  for (const AxisMap& map : node.axes) key = mix(key, map.offset);
  return key;
}

bool computes_the_same(const Node& a, const Node& b) {
  return a.op == b.op && a.item == b.item && a.scalar == b.scalar && a.number == b.number &&
         a.operands == b.operands && a.shape == b.shape && a.axes == b.axes;
}

}  // namespace

NodeId Builder::add(Node node) {
  const NodeId id = size();
  if (is_shared(node)) {
    const uint64_t key = sharing_key(node);
    for (auto [at, end] = shared_.equal_range(key); at != end; ++at) {
      if (computes_the_same(graph_[at->second], node)) return at->second;
    }
    shared_.emplace(key, id);
  }
  if (is_input(node.op)) graph_.inputs.push_back(id);
  if (!node.source.placed()) node.source = source;
  infer_facts(graph_, node);
  graph_.nodes.push_back(std::move(node));
  return id;
}

NodeId Builder::adopt(Node node) {
  if (is_input(node.op)) graph_.inputs.push_back(size());
  graph_.nodes.push_back(std::move(node));
  return size() - 1;
}

void Builder::truncate(NodeId new_size) {
  while (size() > new_size) {
    const Node& last = graph_.nodes.back();
    if (is_input(last.op)) graph_.inputs.pop_back();
    if (is_shared(last)) {
      auto [at, end] = shared_.equal_range(sharing_key(last));
      while (at != end && at->second != size() - 1) ++at;
      if (at != end) shared_.erase(at);
    }
    graph_.nodes.pop_back();
  }
}

NodeId Builder::input(Item item, Shape shape, Interval range, bool range_is_sure) {
  return add({.op = Op::input,
              .item = item,
              .shape = std::move(shape),
              .range = range,
              .range_is_sure = range_is_sure});
}

NodeId Builder::argument(Item item, Interval range) {
  return add({.op = Op::argument, .item = item, .range = range});
}

NodeId Builder::constant(Item item, int64_t bits) {
  return add({.op = Op::constant, .item = item, .number = bits});
}

NodeId Builder::zeros(Item item, Shape shape) {
  const NodeId zero = constant(item, 0);
  if (shape.empty()) return zero;
  return add({.op = Op::view, .item = item, .shape = std::move(shape), .operands = {zero}});
}

NodeId Builder::unspecified(Item item, Shape shape) {
  return broadcast(add({.op = Op::unspecified, .item = item}), std::move(shape));
}

std::optional<NodeId> Builder::iota(Shape shape, AxisMap items) {
  if (item_count(shape) == 0) return zeros(Item::integer, std::move(shape));
  double magnitude = std::abs(static_cast<double>(items.offset));
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) items.strides[axis] = 0;
    magnitude += std::abs(static_cast<double>(items.strides[axis])) * static_cast<double>(shape[axis]);
  }
  if (magnitude > max_iota_magnitude) return std::nullopt;
  return add({.op = Op::iota, .shape = std::move(shape), .axes = {std::move(items)}});
}

std::optional<NodeId> Builder::repeated_scalar(NodeId array) const {
  const Node& node = graph_[array];
  if (node.op == Op::view && node.axes.empty()) return node.operands[0];
  return std::nullopt;
}

std::optional<NodeId> Builder::map_of_iotas(ScalarOp op, std::span<const NodeId> operands,
                                            const Shape& shape) {
  if (op != ScalarOp::add && op != ScalarOp::sub && op != ScalarOp::mul) return std::nullopt;
  AxisMap terms[2];
  for (size_t i = 0; i < 2; ++i) {
    const Node& node = graph_[operands[i]];
    const bool is_small_constant = node.op == Op::constant && node.item == Item::integer &&
                                   std::abs(static_cast<double>(node.number)) <= max_iota_magnitude;
    if (node.op != Op::iota && !is_small_constant) return std::nullopt;
    if (node.op == Op::iota) terms[i] = node.axes[0];
    if (node.op == Op::constant) terms[i].offset = node.number;
    terms[i].strides.resize(shape.size());
  }
  if (op == ScalarOp::mul) {
    const size_t factor = graph_[operands[0]].op == Op::constant ? 0 : 1;
    if (graph_[operands[factor]].op != Op::constant) return std::nullopt;
    AxisMap product = terms[1 - factor];
    bool overflows = __builtin_mul_overflow(product.offset, terms[factor].offset, &product.offset);
    for (int64_t& stride : product.strides)
      overflows |= __builtin_mul_overflow(stride, terms[factor].offset, &stride);
    return overflows ? std::nullopt : iota(shape, std::move(product));
  }
  const int64_t sign = op == ScalarOp::add ? 1 : -1;
  terms[0].offset += sign * terms[1].offset;
  for (size_t axis = 0; axis < shape.size(); ++axis) terms[0].strides[axis] += sign * terms[1].strides[axis];
  return iota(shape, std::move(terms[0]));
}

NodeId Builder::map(ScalarOp op, std::vector<NodeId> operands) {
  const Item item = *result_item(op, graph_[operands[0]].item);
  Shape shape;
  bool varies = false;
  for (NodeId& operand : operands) {
    if (graph_[operand].rank() > 0) shape = graph_[operand].shape;
    operand = repeated_scalar(operand).value_or(operand);
    varies |= graph_[operand].rank() > 0;
  }
  if (item_count(shape) == 0) return zeros(item, std::move(shape));
  if (!varies && !shape.empty()) return broadcast(map(op, std::move(operands)), std::move(shape));
  if (varies) {
    if (const std::optional<NodeId> range = map_of_iotas(op, operands, shape)) return *range;
  }
  return add({.op = Op::map,
              .item = item,
              .shape = std::move(shape),
              .operands = std::move(operands),
              .scalar = op});
}

NodeId Builder::cast(NodeId array, Item to) {
  const Node& node = graph_[array];
  if (node.item == to) return array;
  if (node.items() == 0) return zeros(to, node.shape);
  if (node.op == Op::constant && node.item == Item::boolean && to == Item::integer)
    return integer(node.number);
  if (node.op == Op::map && node.scalar == ScalarOp::to_integer) return cast(node.operands[0], to);
  if (to == Item::real) return map(ScalarOp::to_real, {array});
  return map(to == Item::integer ? ScalarOp::to_integer : ScalarOp::to_boolean, {array});
}

NodeId Builder::select(NodeId condition, NodeId yes, NodeId no) {
  Node node{.op = Op::select, .item = graph_[yes].item, .operands = {condition, yes, no}};
  for (const NodeId operand : node.operands) {
    if (graph_[operand].rank() > 0) node.shape = graph_[operand].shape;
  }
  if (node.items() == 0) return zeros(node.item, node.shape);
  return add(std::move(node));
}

/// A check that some item holds, or that not all do, is a check of each item, which needs no reduction.
void Builder::require_none(NodeId fails) {
  bool is_negated = false;
  for (NodeId id = fails; graph_[id].item == Item::boolean; id = graph_[id].operands[0]) {
    const Node& node = graph_[id];
    const bool is_any = node.op == Op::reduce && node.regions.empty() &&
                        node.scalar == (is_negated ? ScalarOp::logical_and : ScalarOp::logical_or);
    const bool is_ravel = node.op == Op::reshape && node.items() == graph_[node.operands[0]].items();
    if (node.op == Op::map && node.scalar == ScalarOp::logical_not) {
      is_negated = !is_negated;
    } else if (is_any || is_ravel) {
      fails = is_negated ? map(ScalarOp::logical_not, {node.operands[0]}) : node.operands[0];
    } else {
      break;
    }
  }
  check(fails);
}

NodeId Builder::check(NodeId fails) {
  return add({.op = Op::check, .item = Item::boolean, .shape = graph_[fails].shape, .operands = {fails}});
}

NodeId Builder::position(NodeId from_one, int64_t extent) {
  const Node& node = graph_[from_one];
  if (node.items() == 0) return from_one;
  if (node.range_is_sure && node.range.within({1, extent})) {
    if (node.op == Op::constant) return integer(node.number - 1);
    return map(ScalarOp::sub, {from_one, integer(1)});
  }
  return add({.op = Op::position, .shape = node.shape, .operands = {from_one}, .number = extent});
}

NodeId Builder::gather(NodeId array, NodeId positions) {
  const Node source = graph_[array];
  const Node where = graph_[positions];
  Shape shape = join_shapes(where.shape, std::span(source.shape).subspan(1));
  if (item_count(shape) == 0) return zeros(source.item, std::move(shape));
  if (where.op != Op::iota && where.op != Op::constant) {
    return add(
        {.op = Op::gather, .item = source.item, .shape = std::move(shape), .operands = {array, positions}});
  }
  std::vector<AxisMap> axes(source.rank());
  axes[0] = where.op == Op::iota ? where.axes[0] : AxisMap{where.number};
  for (AxisMap& map : axes) map.strides.resize(shape.size());
  for (size_t axis = 1; axis < source.rank(); ++axis) axes[axis].strides[where.rank() + axis - 1] = 1;
  return view(array, std::move(shape), std::move(axes));
}

NodeId Builder::scatter(NodeId array, NodeId positions, NodeId cells) {
  if (graph_[cells].items() == 0) return array;
  return add({.op = Op::scatter,
              .item = graph_[array].item,
              .shape = graph_[array].shape,
              .operands = {array, positions, cells}});
}

NodeId Builder::fold(Op op, ScalarOp by, NodeId array, size_t axis) {
  Node node{.op = op,
            .item = graph_[array].item,
            .shape = graph_[array].shape,
            .operands = {array},
            .scalar = by,
            .number = static_cast<int64_t>(axis)};
  if (op == Op::reduce) node.shape.erase(node.shape.begin() + node.number);
  if (node.items() == 0) return zeros(node.item, node.shape);
  if (graph_[array].shape[axis] == 1) return reshape(array, node.shape);
  return add(std::move(node));
}

std::pair<NodeId, NodeId> Builder::compact(NodeId mask, NodeId items) {
  const NodeId whole = add({.op = Op::compact, .operands = {mask, items}});
  const NodeId kept =
      add({.op = Op::part, .item = graph_[items].item, .shape = graph_[items].shape, .operands = {whole}});
  return {kept, add({.op = Op::part, .operands = {whole}, .number = 1})};
}

std::vector<NodeId> Builder::add_with_parts(Node node) {
  const Region region = node.regions[0];
  const Shape frame = node.shape;
  const size_t first = node.op == Op::loop ? 1 : 0;
  const NodeId whole = add(std::move(node));
  std::vector<NodeId> parts;
  for (size_t i = first; i < region->results.size(); ++i) {
    const Node& result = (*region)[region->results[i]];
    parts.push_back(add({.op = Op::part,
                         .item = result.item,
                         .shape = join_shapes(frame, result.shape),
                         .operands = {whole},
                         .number = std::ssize(parts)}));
  }
  return parts;
}

std::vector<NodeId> Builder::recurse(std::vector<NodeId> arguments, int64_t depth,
                                     std::span<const Node> results) {
  const NodeId whole = add({.op = Op::recurse, .operands = std::move(arguments), .number = depth});
  std::vector<NodeId> parts;
  for (const Node& result : results) {
    parts.push_back(add({.op = Op::part,
                         .item = result.item,
                         .shape = result.shape,
                         .operands = {whole},
                         .number = std::ssize(parts)}));
  }
  return parts;
}

NodeId Builder::copy(const Node& node, std::vector<NodeId> operands) {
  if (node.source.placed()) source = node.source;
  if (node.op == Op::map) return map(node.scalar, std::move(operands));
  if (node.op == Op::select) return select(operands[0], operands[1], operands[2]);
  if (node.op == Op::check) return check(operands[0]);
  if (node.op == Op::view) return view(operands[0], node.shape, node.axes);
  if (node.op == Op::reshape) return reshape(operands[0], node.shape);
  if (node.op == Op::concat) return concat(node.number, operands);
  if (node.op == Op::gather) return gather(operands[0], operands[1]);
  Node same = node;
  same.operands = std::move(operands);
  return add(std::move(same));
}

}  // namespace xetal::xir
