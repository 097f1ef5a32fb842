#pragma once

#include "ir/xir/graph.h"

/// The cost model. Its unit is one vector instruction's share of one item: about 0.03 ns on a CPU core.
namespace xetal::xir {

/// Arrays of up to this many items are unrolled into registers inside a region.
inline constexpr int64_t max_register_items = 64;

/// Whether a reduction is written out rather than looped.
bool is_unrolled(const Graph& graph, const Node& fold, bool in_region);

/// Whether a scan can be done in one pass, at least when floating-point sums may be regrouped.
bool scans_in_one_pass(const Node& scan, bool regroups_floats);

/// The work of one item, its operands' aside. For a node with parts, that of one position of its shape.
double item_work(const Graph& graph, const Node& node);
/// The work of one run of a graph. An unbounded loop counts as a typical one.
double total_work(const Graph& graph);

/// The instructions that one item takes to write, its operands' aside.
double item_code(const Graph& graph, const Node& node, bool in_region);
/// The instructions that a region takes to write.
double region_code(const Graph& graph);

}  // namespace xetal::xir
