#pragma once

#include "ir/xir/graph.h"

/// Which kind of kernel suits a node, on a device with given rules.
namespace xetal::xir {

struct FusionRules {
  bool is_cpu = true;
  bool has_warps = false;  ///< A warp can take each row of a reduction, even one that keeps its order.
  bool regroups_floats = false;
  /// An Int sum may be regrouped under a check that can raise a false alarm.
  bool conservative_checks = true;
  /// Buffers and scalar inputs of one kernel.
  int max_arguments = 28;
  /// The graph is all one kernel's; what is stored goes to registers or scratch memory, in node order.
  bool in_region = false;
};

enum class GroupKind : uint8_t {
  items,      ///< One position of the shape at a time.
  reduction,  ///< Long reductions with few results, split along the reduced axis.
  product,
  scan,
  scatter,
  replicate,
  compact,
  bin_sums,
  routine,  ///< A grade, a sort or a find.
  cells,    ///< The parts of one node, a cell at a time.
  steps,
};

/// Whether enough results lie side by side that vectors are better spent on them than along the reduced axis.
bool folds_across_vectors(const Node& source, const Node& reduce);

/// Whether a reduction may take its items in any order and grouping.
bool can_regroup(const Node& reduce, const FusionRules& rules);

/// Whether a fold takes the least or the greatest of Floats.
bool is_float_extreme(const Node& fold);

/// Whether a scan may be cut into blocks that are folded apart.
bool can_regroup_scan(const Node& scan, const FusionRules& rules);

/// Whether a node maps over cells and gives only scalars for each.
bool has_scalar_cells(const Node& node);

/// Any kind but `items` is always stored. `largest_read` counts the items of the largest stored array that
/// the node's first operand is computed from.
GroupKind group_kind(const Graph& graph, const Node& node, int64_t largest_read, const FusionRules& rules);

}  // namespace xetal::xir
