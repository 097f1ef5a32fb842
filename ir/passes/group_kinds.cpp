#include "ir/passes/group_kinds.h"

#include <algorithm>

#include "ir/passes/cost.h"
#include "ir/passes/patterns.h"
#include "ir/xir/facts.h"
#include "lang/values/array.h"

namespace xetal::xir {
namespace {

/// In order, every lane repeats the whole fold, which pays only while rows are too few to fill the device.
bool suits_warps(const Graph& graph, const Node& reduce, const FusionRules& rules) {
  if (reduce.number != std::ssize(reduce.shape) || fold_length(graph, reduce) < 128) return false;
  FusionRules any_order = rules;
  any_order.regroups_floats = true;
  return can_regroup(reduce, reduce.items() < 16384 ? any_order : rules);
}

GroupKind kind_of_reduce(const Graph& graph, const Node& node, int64_t largest_read,
                         const FusionRules& rules) {
  const std::optional<Product> product = match_product(graph, node);
  if (product && product->rows >= 4 && product->depth > 8 && product->columns >= (rules.is_cpu ? 4 : 16))
    return GroupKind::product;
  if (rules.has_warps && suits_warps(graph, node, rules)) return GroupKind::reduction;
  const bool is_long = rules.is_cpu ? fold_length(graph, node) >= 32768 && node.items() < 32
                                    : fold_length(graph, node) >= 512 && node.items() < 4096;
  // Walking down the whole of each column would fetch a large matrix from memory in thin strips.
  const Node& source = graph[node.operands[0]];
  const bool is_down_columns = rules.is_cpu && folds_across_vectors(source, node) &&
                               fold_length(graph, node) >= 256 && source.items() >= 1 << 18 &&
                               largest_read >= source.items();
  return (is_long || is_down_columns) && can_regroup(node, rules) ? GroupKind::reduction : GroupKind::items;
}

}  // namespace

bool folds_across_vectors(const Node& source, const Node& reduce) {
  return item_count(std::span(source.shape).subspan(reduce.number + 1)) >= 4;
}

bool can_regroup(const Node& reduce, const FusionRules& rules) {
  if (!scans_in_one_pass(reduce, rules.regroups_floats)) return false;
  return !reduce.can_fail || (reduce.scalar == ScalarOp::add && rules.conservative_checks);
}

bool is_float_extreme(const Node& fold) {
  return fold.item == Item::real && (fold.scalar == ScalarOp::min || fold.scalar == ScalarOp::max);
}

bool can_regroup_scan(const Node& scan, const FusionRules& rules) {
  // Unlike a reduction's, each result of a scan of Float extremes has a last item, where a NaN is kept.
  return !is_float_extreme(scan) && can_regroup(scan, rules);
}

bool has_scalar_cells(const Node& node) {
  if (node.op != Op::cells) return false;
  const Graph& region = *node.regions[0];
  return std::ranges::all_of(region.results, [&](NodeId result) { return region[result].rank() == 0; });
}

GroupKind group_kind(const Graph& graph, const Node& node, int64_t largest_read, const FusionRules& rules) {
  if (node.op == Op::compact) return GroupKind::compact;
  if (has_parts(node.op) && node.op != Op::steps)
    return has_scalar_cells(node) ? GroupKind::items : GroupKind::cells;
  if (rules.in_region) return GroupKind::items;
  switch (node.op) {
    case Op::reduce: return kind_of_reduce(graph, node, largest_read, rules);
    case Op::scan: {
      const bool may_overflow_anywhere =
          node.scalar == ScalarOp::mul && node.can_fail && !rules.conservative_checks;
      return scans_in_one_pass(node, rules.regroups_floats) && !may_overflow_anywhere ? GroupKind::scan
                                                                                      : GroupKind::items;
    }
    case Op::scatter: return GroupKind::scatter;
    case Op::replicate: return GroupKind::replicate;
    case Op::bin_sums: return GroupKind::bin_sums;
    case Op::grade:
    case Op::sort:
    case Op::find: return GroupKind::routine;
    case Op::steps: return GroupKind::steps;
    default: return GroupKind::items;
  }
}

}  // namespace xetal::xir
