#include "ir/lower/control.h"
#include "ir/passes/ranges.h"

namespace xetal::lower {
namespace {

/// Collects the results of the two regions of a branch.
class Merger {
 public:
  Merger(Stager& stager, Scope& yes, Scope& no) : stager_(stager), arms_{&yes, &no} {}

  /// A value in which each leaf that differs between the arms is to be filled by `finish`. An arm that lacks
  /// the value leaves it unspecified.
  std::optional<Staged> merge(const std::optional<Staged>& yes, const std::optional<Staged>& no) {
    if (!yes && !no) return std::nullopt;
    if (yes && no && !alike(*yes, *no))
      refuse("the arms of a guard give different shapes, or different text");
    const Staged& form = yes ? *yes : *no;
    const std::vector<Staged> sides[] = {yes ? leaves_of(*yes) : std::vector<Staged>{},
                                         no ? leaves_of(*no) : std::vector<Staged>{}};
    std::vector<Staged> leaves = leaves_of(form);
    for (size_t i = 0; i < leaves.size(); ++i) {
      if (yes && no ? identical(sides[0][i], sides[1][i]) : !lives_in_arm(leaves[i])) continue;
      const Item item =
          yes && no && sides[0][i].item() != sides[1][i].item() ? Item::integer : *leaves[i].item();
      for (const size_t arm : {0, 1}) {
        xir::Builder& graph = arms_[arm]->graph;
        results_[arm].push_back(sides[arm].empty() ? graph.unspecified(item, leaves[i].shape())
                                                   : graph.cast(arms_[arm]->node_for(sides[arm][i]), item));
      }
      leaves[i] = Staged(Ref{nullptr, static_cast<NodeId>(results_[0].size() - 1)});
    }
    return with_leaves(form, leaves);
  }

  Outcome finish(NodeId condition, Outcome merged) {
    if (!xir::fit_in_registers(arms_[0]->graph.graph(), results_[0]))
      refuse("a guard chooses between large arrays");
    xir::Node branch{.op = Op::branch, .operands = {condition}};
    for (const size_t arm : {0, 1}) {
      ClosedRegion region = arms_[arm]->close(results_[arm]);
      branch.operands.insert(branch.operands.end(), region.captures.begin(), region.captures.end());
      if (arm == 0) branch.count = static_cast<uint32_t>(region.captures.size());
      branch.regions.push_back(stager_.kernel_region(std::move(region.graph)));
    }
    xir::use_condition(stager_.graph().graph(), branch);
    const std::vector<NodeId> parts = stager_.graph().add_with_parts(std::move(branch));
    for (std::optional<Staged>* field : {&merged.value, &merged.next, &merged.again}) {
      if (!*field) continue;
      std::vector<Staged> leaves = leaves_of(**field);
      for (Staged& leaf : leaves) {
        if (leaf.ref() != nullptr && leaf.ref()->scope == nullptr)
          leaf = stager_.staged(parts[leaf.ref()->node]);
      }
      *field = with_leaves(**field, leaves);
    }
    return merged;
  }

 private:
  /// A function that only one arm gives is a loop's argument, which cannot change, or its result, which is
  /// refused.
  [[nodiscard]] bool lives_in_arm(const Staged& leaf) const {
    return leaf.ref() != nullptr && (leaf.ref()->scope == arms_[0] || leaf.ref()->scope == arms_[1]);
  }

  Stager& stager_;
  Scope* arms_[2];
  std::vector<NodeId> results_[2];
};

std::optional<Outcome> stage_arm(Stager& stager, Scope& scope, const std::function<Outcome()>& arm) {
  std::optional<Outcome> outcome;
  try {
    stager.inside(scope, [&] { outcome = arm(); });
  } catch (const Raises&) {
    return std::nullopt;
  }
  if (!outcome->again) outcome->again = Value::boolean(outcome->next.has_value()).as_literal();
  return outcome;
}

}  // namespace

Outcome stage_branch(Stager& stager, NodeId condition, const std::function<Outcome()>& yes,
                     const std::function<Outcome()>& no) {
  xir::Builder& graph = stager.graph();
  Scope yes_scope(&stager.scope());
  const std::optional<Outcome> if_yes = stage_arm(stager, yes_scope, yes);
  if (!if_yes) {
    graph.require_none(condition);
    return no();
  }
  Scope no_scope(&stager.scope());
  const std::optional<Outcome> if_no = stage_arm(stager, no_scope, no);
  if (!if_no) {
    graph.require_none(graph.map(ScalarOp::logical_not, {condition}));
    return yes();
  }
  Merger merger(stager, yes_scope, no_scope);
  return merger.finish(condition,
                       {merger.merge(if_yes->value, if_no->value), merger.merge(if_yes->next, if_no->next),
                        merger.merge(if_yes->again, if_no->again)});
}

}  // namespace xetal::lower
