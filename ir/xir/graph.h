#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "ir/xir/scalar_op.h"
#include "lang/diagnostics/span.h"

/// XIR: typed SSA over whole arrays. Every extent is a known number; see the note in kernel_writer.h for why
/// that does not cost a compilation for each length.
namespace xetal::xir {

using Shape = std::vector<int64_t>;
using NodeId = uint32_t;

enum class Op : uint8_t {
#define XETAL_XIR_OP(name, ...) name,
#include "ir/xir/ops.def"
#undef XETAL_XIR_OP
};

struct OpInfo {
  std::string_view name;
  int operands;
  int regions;
  std::string_view number;
};

inline constexpr OpInfo op_table[] = {
#define XETAL_XIR_OP(name, operands, regions, number) {#name, operands, regions, number},
#include "ir/xir/ops.def"
#undef XETAL_XIR_OP
};

constexpr const OpInfo& info(Op op) { return op_table[static_cast<size_t>(op)]; }
constexpr bool is_input(Op op) { return op == Op::input || op == Op::argument; }
constexpr bool has_parts(Op op) { return op >= Op::cells && op != Op::part; }

/// offset + the sum of strides[k] * position[k], over the axes of a node.
struct AxisMap {
  int64_t offset = 0;
  std::vector<int64_t> strides;
  bool wraps = false;  ///< Then taken modulo the extent of the axis that it indexes.

  /// Over all positions of a shape, before wrapping.
  [[nodiscard]] Interval range(const Shape& shape) const;
  friend bool operator==(const AxisMap&, const AxisMap&) = default;
};

struct Graph;
using Region = std::shared_ptr<const Graph>;

struct Node {
  Op op = Op::input;
  Item item = Item::integer;
  Shape shape;
  std::vector<NodeId> operands;
  ScalarOp scalar = ScalarOp::add;
  int64_t number = 0;
  uint32_t count = 0;
  std::vector<AxisMap> axes;
  std::vector<Region> regions;
  Span source;

  // Derived by `infer_facts`, except on inputs.
  Interval range;
  bool range_is_sure = true;  ///< It holds even after a check has failed, so memory safety may rest on it.
  bool can_fail = false;      ///< An obligation: all of its items must be computed, used or not.

  [[nodiscard]] size_t rank() const { return shape.size(); }
  [[nodiscard]] int64_t items() const;
  [[nodiscard]] Known known() const;
};

/// Operands come before their users. A graph refers to nothing outside itself.
struct Graph {
  std::vector<Node> nodes;
  std::vector<NodeId> inputs;
  std::vector<NodeId> results;

  const Node& operator[](NodeId node) const { return nodes[node]; }
  [[nodiscard]] NodeId size() const { return static_cast<NodeId>(nodes.size()); }
  /// The `part` nodes of a node that has them.
  [[nodiscard]] std::vector<NodeId> parts(NodeId node) const;
};

/// Whether the node is such an op, or has one in a region at any depth.
bool holds(const Node& node, Op op);
bool holds(const Graph& graph, Op op);
/// Whether nothing bounds the node's running time.
inline bool may_not_end(const Node& node) {
  return holds(node, Op::loop) || holds(node, Op::call) || holds(node, Op::recurse);
}

/// Whether the node is an Int sum, difference or product, which is the same instruction with or without its
/// check.
inline bool can_only_overflow(const Node& node) {
  return node.op == Op::map && node.item == Item::integer && node.scalar <= ScalarOp::mul;
}

/// The operand that feeds each input of one of the node's regions, for the inputs that no op supplies itself.
struct Captures {
  size_t first_input;
  size_t first_operand;
  size_t count;
};
Captures captures_of(const Node& node, size_t region = 0);

}  // namespace xetal::xir
