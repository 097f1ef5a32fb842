#include "ir/xir/verify.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "lang/diagnostics/diagnostic.h"
#include "lang/values/cells.h"

namespace xetal::xir {
namespace {

/// Holds the first broken rule. Each rule is tested only if those before it hold, so it may rely on them.
class NodeRules {
 public:
  NodeRules(const Graph& graph, const Node& node) : graph_(graph), node_(node) {}

  bool hold() { return has_right_counts() && fits_op() && fits_regions(); }
  std::string_view broken;

 private:
  bool need(bool holds, std::string_view rule) {
    if (!holds) broken = rule;
    return holds;
  }
  [[nodiscard]] const Node& operand(size_t i) const { return graph_[node_.operands[i]]; }
  static bool same_type(const Node& a, const Node& b) { return a.item == b.item && a.shape == b.shape; }
  static bool is_truth(const Node& node) { return node.item == Item::boolean && node.rank() == 0; }
  template <class Test>
  bool all_operands(Test test) const {
    return std::ranges::all_of(node_.operands, [&](NodeId id) { return test(graph_[id]); });
  }

  bool has_right_counts() {
    const OpInfo& op = info(node_.op);
    const auto operands = std::ssize(node_.operands);
    const auto regions = std::ssize(node_.regions);
    return need(op.operands < 0 ? operands > 0 || has_parts(node_.op) : operands == op.operands,
                "wrong number of operands") &&
           need(op.regions < 0 ? regions <= 1 : regions == op.regions, "wrong number of regions") &&
           need(std::ranges::all_of(node_.shape, [](int64_t n) { return n >= 0; }), "a negative extent") &&
           need(all_operands([&](const Node& x) { return has_parts(x.op) == (node_.op == Op::part); }),
                "only `part` reads a node that has several results");
  }

  bool extends_scalars() {
    return need(all_operands([&](const Node& x) { return x.rank() == 0 || x.shape == node_.shape; }),
                "an operand's shape is not the result's");
  }

  bool has_sound_maps(size_t count) {
    const auto is_sound = [&](const AxisMap& map) {
      if (map.strides.size() != node_.rank()) return false;
      double reach = std::abs(static_cast<double>(map.offset));
      for (size_t axis = 0; axis < node_.rank(); ++axis) {
        reach += std::abs(static_cast<double>(map.strides[axis]) * static_cast<double>(node_.shape[axis]));
      }
      return reach < 0x1p62;
    };
    return need(node_.axes.size() == count && std::ranges::all_of(node_.axes, is_sound),
                "malformed axis maps");
  }

  bool view_stays_inside() {
    for (size_t from = 0; from < node_.axes.size() && node_.items() > 0; ++from) {
      const int64_t extent = operand(0).shape[from];
      const AxisMap& map = node_.axes[from];
      if (!need(map.wraps ? extent > 0 : map.range(node_.shape).within({0, extent - 1}),
                "the view leaves its operand"))
        return false;
    }
    return true;
  }

  bool has_axis(const Node& array) {
    return need(node_.number >= 0 && node_.number < std::ssize(array.shape), "no such axis");
  }

  bool pieces_fit() {
    int64_t left = node_.shape[node_.number];
    const bool agree = all_operands([&](const Node& piece) {
      if (piece.item != node_.item || piece.rank() != node_.rank() || left < 0) return false;
      Shape shape = node_.shape;
      left -= shape[node_.number] = piece.shape[node_.number];
      return shape == piece.shape;
    });
    return need(agree && left == 0, "the pieces do not make the result");
  }

  bool positions_fit(const Node& cells) {
    return need(operand(0).rank() > 0 && operand(0).item == cells.item && operand(1).item == Item::integer &&
                    cells.shape == join_shapes(operand(1).shape, std::span(operand(0).shape).subspan(1)),
                "the positions and cells do not fit the array") &&
           need(operand(1).range_is_sure && operand(1).range.within({0, operand(0).shape[0] - 1}),
                "a position may be outside the array");
  }

  bool bins_fit() {
    const Node& bins = operand(0);
    const Node& cells = operand(1);
    return need(bins.item == Item::integer && bins.rank() == 1 && node_.rank() >= 2 && node_.items() > 0 &&
                    cells.item == node_.item && node_.item != Item::boolean &&
                    cells.shape == join_shapes(bins.shape, std::span(node_.shape).subspan(2)),
                "wrong type") &&
           need(bins.range_is_sure && bins.range.within({0, node_.shape[1] - 1}), "a bin may not exist");
  }

  bool fold_fits() {
    Shape shape = operand(0).shape;
    const bool has_items = shape[node_.number] > 0;
    if (node_.op == Op::reduce) shape.erase(shape.begin() + node_.number);
    return need(has_items && shape == node_.shape && operand(0).item == node_.item,
                "the result does not fit the operand") &&
           need(!node_.regions.empty() ||
                    (arity(node_.scalar) == 2 && result_item(node_.scalar, node_.item) == node_.item),
                "the op does not give the type that it takes");
  }

  bool part_fits() {
    const Node& whole = operand(0);
    if (whole.op == Op::recurse) return true;
    if (whole.op == Op::compact) {
      return need(node_.number == 0 ? same_type(node_, graph_[whole.operands[1]])
                                    : node_.item == Item::integer && node_.rank() == 0,
                  "wrong type");
    }
    const Graph& region = *whole.regions[0];
    const int64_t skipped = whole.op == Op::loop ? 1 : 0;
    if (!need(node_.number >= 0 && node_.number < std::ssize(region.results) - skipped, "no such part"))
      return false;
    const Node& result = region[region.results[node_.number + skipped]];
    return need(result.item == node_.item && node_.shape == join_shapes(whole.shape, result.shape),
                "wrong type");
  }

  bool fits_op() {
    const auto is_matrix = [&](const Node& x) { return x.rank() == 2 && x.item == operand(0).item; };
    const bool gives_integers = node_.item == Item::integer;
    switch (node_.op) {
      case Op::input: return true;
      case Op::argument:
      case Op::unspecified:
      case Op::constant: return need(node_.rank() == 0, "not a scalar");
      case Op::iota: return need(gives_integers, "wrong type") && has_sound_maps(1);
      case Op::map:
        return need(std::ssize(node_.operands) == arity(node_.scalar) &&
                        all_operands([&](const Node& x) { return x.item == operand(0).item; }) &&
                        result_item(node_.scalar, operand(0).item) == node_.item,
                    "the op does not take or give these types") &&
               extends_scalars();
      case Op::select:
        return need(operand(0).item == Item::boolean && operand(1).item == node_.item &&
                        operand(2).item == node_.item,
                    "wrong type") &&
               extends_scalars();
      case Op::check: return need(same_type(operand(0), node_) && node_.item == Item::boolean, "wrong type");
      case Op::position:
        return need(same_type(operand(0), node_) && gives_integers && node_.number > 0, "wrong type");
      case Op::view:
        return need(operand(0).item == node_.item, "wrong type") && has_sound_maps(operand(0).rank()) &&
               view_stays_inside();
      case Op::reshape: return need(operand(0).item == node_.item && operand(0).items() > 0, "no such items");
      case Op::concat: return has_axis(node_) && pieces_fit();
      case Op::gather: return positions_fit(node_);
      case Op::scatter:
        return need(same_type(operand(0), node_) && operand(1).rank() == 1, "wrong type") &&
               positions_fit(operand(2));
      case Op::replicate:
        return need(operand(0).rank() == 1 && operand(0).shape == operand(1).shape && node_.rank() == 1 &&
                        operand(0).item == Item::integer && operand(1).item == node_.item,
                    "wrong type");
      case Op::grade:
        return need(gives_integers && operand(0).rank() > 0 && node_.shape == Shape{operand(0).shape[0]},
                    "wrong type");
      case Op::sort: return need(same_type(operand(0), node_) && node_.rank() == 1, "wrong type");
      case Op::bin_sums: return bins_fit();
      case Op::compact:
        return need(operand(0).rank() == 1 && operand(0).shape == operand(1).shape &&
                        operand(0).item == Item::integer && operand(0).range.within({0, 1}),
                    "wrong type");
      case Op::find:
        return need(gives_integers && all_operands(is_matrix) && operand(0).shape[1] == operand(1).shape[1] &&
                        node_.shape == Shape{operand(1).shape[0]},
                    "wrong type");
      case Op::reduce:
      case Op::scan: return has_axis(operand(0)) && fold_fits();
      case Op::branch:
        return need(!node_.operands.empty() && is_truth(operand(0)), "the condition is not a Bool scalar");
      case Op::cells:
      case Op::repeat:
      case Op::steps:
      case Op::loop:
      case Op::call:
      case Op::recurse: return true;
      case Op::part: return part_fits();
    }
    return false;
  }

  bool inputs_fit(size_t which) {
    const Graph& region = *node_.regions[which];
    const Captures captures = captures_of(node_, which);
    if (!need(captures.first_input <= region.inputs.size() &&
                  captures.first_operand + captures.count <= node_.operands.size(),
              "a region has the wrong number of inputs"))
      return false;
    bool fit = true;
    for (size_t i = 0; i < region.inputs.size(); ++i) {
      const Node& input = region[region.inputs[i]];
      if (i >= captures.first_input) {
        fit &= same_type(input, operand(captures.first_operand + i - captures.first_input));
      } else if (has_parts(node_.op)) {
        fit &= input.item == operand(i).item && operand(i).shape == join_shapes(node_.shape, input.shape);
      } else {
        fit &= input.item == node_.item && input.rank() == 0;
      }
    }
    return need(fit, "a region's input has the wrong type");
  }

  bool results_fit() {
    const Graph& region = *node_.regions[0];
    const auto match = [&](size_t first, const Graph& other, std::span<const NodeId> nodes) {
      return std::equal(region.results.begin() + first, region.results.end(), nodes.begin(), nodes.end(),
                        [&](NodeId a, NodeId b) { return same_type(region[a], other[b]); });
    };
    const std::span<const NodeId> inputs = region.inputs;
    if (node_.op == Op::branch) return match(0, *node_.regions[1], node_.regions[1]->results);
    if (node_.op == Op::repeat || node_.op == Op::steps) return match(0, region, inputs.first(node_.count));
    if (node_.op == Op::loop) {
      return !region.results.empty() && is_truth(region[region.results[0]]) &&
             match(1, region, inputs.first(node_.count));
    }
    return has_parts(node_.op) || match(0, region, inputs.first(1));
  }

  bool fits_regions() {
    for (size_t which = 0; which < node_.regions.size(); ++which) {
      if (!inputs_fit(which)) return false;
    }
    return node_.regions.empty() || need(results_fit(), "a region's results have the wrong types");
  }

  const Graph& graph_;
  const Node& node_;
};

}  // namespace

std::optional<std::string> find_fault(const Graph& graph, const Node& node) {
  NodeRules rules(graph, node);
  if (rules.hold()) return std::nullopt;
  return fmt::format("{}: {}", info(node.op).name, rules.broken);
}

void verify(const Graph& graph, std::string_view stage) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (const std::optional<std::string> fault = find_fault(graph, graph[id])) {
      internal_error(fmt::format("{} made bad XIR: %{} = {}", stage, id, *fault));
    }
    for (const Region& region : graph[id].regions) verify(*region, stage);
  }
}

}  // namespace xetal::xir
