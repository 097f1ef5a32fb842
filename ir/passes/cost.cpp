#include "ir/passes/cost.h"

#include <algorithm>

#include "ir/xir/facts.h"

namespace xetal::xir {
namespace {

constexpr int64_t max_unrolled_extent = 8;
constexpr double typical_turns = 64;
constexpr double routine_work = 400;

double plain_cost(const Graph& graph, const Node& node) {
  switch (node.op) {
    case Op::map:
    case Op::reduce:
    case Op::scan: return node.regions.empty() ? cost(node.scalar, graph[node.operands[0]].item) : 0;
    case Op::argument:
    case Op::constant:
    case Op::unspecified:
    case Op::view:
    case Op::reshape:
    case Op::part: return 0;
    case Op::position:
    case Op::concat: return 2;
    case Op::gather:
    case Op::scatter:
    case Op::bin_sums:
    case Op::compact:
    case Op::replicate: return 8;
    default: return 1;
  }
}

}  // namespace

bool is_unrolled(const Graph& graph, const Node& fold, bool in_region) {
  const Node& source = graph[fold.operands[0]];
  return source.shape[fold.number] <= max_unrolled_extent ||
         (in_region && source.items() <= max_register_items);
}

bool scans_in_one_pass(const Node& scan, bool regroups_floats) {
  if (!scan.regions.empty()) return false;
  switch (scan.scalar) {
    case ScalarOp::min:
    case ScalarOp::max:
    case ScalarOp::logical_and:
    case ScalarOp::logical_or: return true;
    case ScalarOp::add:
    case ScalarOp::mul: return scan.item == Item::integer || regroups_floats;
    default: return false;
  }
}

double item_work(const Graph& graph, const Node& node) {
  double work = plain_cost(graph, node);
  for (const Region& region : node.regions) work += total_work(*region);
  switch (node.op) {
    case Op::reduce: return work * static_cast<double>(fold_length(graph, node));
    case Op::scan:
      return scans_in_one_pass(node, false) ? 16 : work * static_cast<double>(node.shape[node.number]) / 2;
    case Op::compact: return work * static_cast<double>(graph[node.operands[0]].items());
    case Op::bin_sums:
      return work * static_cast<double>(graph[node.operands[1]].items()) / static_cast<double>(node.items());
    case Op::grade:
    case Op::sort:
    case Op::find: return routine_work;
    case Op::repeat:
    case Op::steps: return work * static_cast<double>(node.number);
    case Op::loop:
    case Op::call: return work * typical_turns;
    default: return work;
  }
}

double total_work(const Graph& graph) {
  double work = 0;
  for (const Node& node : graph.nodes) {
    if (!is_input(node.op)) work += item_work(graph, node) * static_cast<double>(node.items());
  }
  return work;
}

double item_code(const Graph& graph, const Node& node, bool in_region) {
  double code = plain_cost(graph, node);
  for (const Region& region : node.regions) code += region_code(*region);
  if (node.op != Op::reduce || !is_unrolled(graph, node, in_region)) return code;
  return code * static_cast<double>(fold_length(graph, node) - 1);
}

double region_code(const Graph& graph) {
  double code = 0;
  for (const Node& node : graph.nodes) {
    const int64_t copies = node.items() <= max_register_items ? node.items() : 1;
    code += item_code(graph, node, true) * static_cast<double>(copies);
  }
  return code;
}

}  // namespace xetal::xir
