// Two things bound a loop's state: a turn may give it a range whatever it was before, as a remainder or a
// comparison does, or may move it so little that no loop lasts long enough to carry it far.

#include "ir/passes/ranges.h"

#include <algorithm>
#include <functional>
#include <optional>

#include "ir/xir/facts.h"

namespace xetal::xir {
namespace {

/// At this much a turn, a counter takes years to go as far as its reach.
constexpr Interval counter_steps = {-16, 16};
constexpr int64_t counter_reach = int64_t{1} << 61;
constexpr int max_followed_depth = 10;
/// The second round passes what the first found for one variable on to the others.
constexpr int rounds = 2;

/// How far a value may be from the counter, if it is known to stay near it.
using Drift = std::optional<Interval>;
using InputDrift = std::function<Drift(size_t input)>;

Drift joined(Drift a, Drift b) { return a && b ? Drift(a->joined(*b)) : std::nullopt; }

Drift drift_of(const Graph& graph, NodeId id, const InputDrift& of_input, int depth) {
  const Node& node = graph[id];
  if (is_unspecified(graph, id)) return Interval{0, 0};
  if (is_input(node.op)) return of_input(std::ranges::find(graph.inputs, id) - graph.inputs.begin());
  if (depth == max_followed_depth) return std::nullopt;
  const auto follow = [&](NodeId operand) { return drift_of(graph, operand, of_input, depth + 1); };

  if (node.op == Op::select) return joined(follow(node.operands[1]), follow(node.operands[2]));
  if (node.op == Op::part && graph[node.operands[0]].op == Op::branch) {
    const Node& branch = graph[node.operands[0]];
    const auto of_arm = [&](size_t arm) {
      const size_t first = captures_of(branch, arm).first_operand;
      return drift_of(
          *branch.regions[arm], branch.regions[arm]->results[node.number],
          [&](size_t input) { return follow(branch.operands[first + input]); }, depth + 1);
    };
    return joined(of_arm(0), of_arm(1));
  }
  if (node.op != Op::map || (node.scalar != ScalarOp::add && node.scalar != ScalarOp::sub))
    return std::nullopt;
  for (size_t side = 0; side < (node.scalar == ScalarOp::add ? 2 : 1); ++side) {
    const Node& step = graph[node.operands[1 - side]];
    if (!step.range_is_sure || !step.range.within(counter_steps)) continue;
    if (const Drift before = follow(node.operands[side])) {
      const Known operands[] = {{*before}, {step.range}};
      return result_range(node.scalar, Item::integer, operands);
    }
  }
  return std::nullopt;
}

/// Takes only a range that is sure, since a gather may rest on what follows from it.
bool narrow(Node& input, Interval range, bool is_sure) {
  if (input.item != Item::integer || !is_sure || range == input.range || !range.within(input.range))
    return false;
  input.range = range;
  input.range_is_sure = true;
  return true;
}

/// After some inputs have been narrowed. No fact gets weaker.
void derive_facts(Graph& graph) {
  for (Node& node : graph.nodes) {
    for (size_t which = 0; which < node.regions.size(); ++which) {
      Graph region = *node.regions[which];
      const Captures captures = captures_of(node, which);
      bool is_narrower = false;
      for (size_t i = 0; i < captures.count; ++i) {
        const Node& source = graph[node.operands[captures.first_operand + i]];
        is_narrower |=
            narrow(region.nodes[region.inputs[captures.first_input + i]], source.range, source.range_is_sure);
      }
      if (!is_narrower) continue;
      derive_facts(region);
      node.regions[which] = std::make_shared<Graph>(std::move(region));
    }
    Node derived = node;
    infer_facts(graph, derived);
    narrow(node, derived.range, derived.range_is_sure);
    node.can_fail &= derived.can_fail;
  }
}

std::optional<Interval> counter_range(const Graph& body, size_t variable, NodeId next, Interval entry) {
  const Drift drift =
      drift_of(body, next, [&](size_t input) { return input == variable ? Drift({0, 0}) : std::nullopt; }, 0);
  if (!drift || !drift->within(counter_steps) || !entry.within({-counter_reach, counter_reach}))
    return std::nullopt;
  return Interval{entry.low - (drift->low < 0 ? counter_reach : 0),
                  entry.high + (drift->high > 0 ? counter_reach : 0)};
}

/// The values of x for which `x op bound` has that truth.
Interval values_where(ScalarOp op, int64_t bound, bool truth) {
  const Interval all;
  if (bound == all.low || bound == all.high) return all;
  switch (op) {
    case ScalarOp::lt: return truth ? Interval{all.low, bound - 1} : Interval{bound, all.high};
    case ScalarOp::le: return truth ? Interval{all.low, bound} : Interval{bound + 1, all.high};
    case ScalarOp::gt: return values_where(ScalarOp::le, bound, !truth);
    case ScalarOp::ge: return values_where(ScalarOp::lt, bound, !truth);
    default: return all;
  }
}

}  // namespace

/// The narrower ranges are not kept, since a device may run an arm that is not taken.
void use_condition(const Graph& graph, Node& branch) {
  const Node& test = graph[branch.operands[0]];
  if (test.op != Op::map || test.operands.size() != 2) return;
  const Node& bound = graph[test.operands[1]];
  if (bound.op != Op::constant || bound.item != Item::integer) return;
  for (const size_t arm : {0, 1}) {
    Graph region = *branch.regions[arm];
    const auto captures =
        std::span(branch.operands).subspan(captures_of(branch, arm).first_operand, region.inputs.size());
    const auto tested = std::ranges::find(captures, test.operands[0]);
    if (tested == captures.end()) continue;
    Graph knowing = region;
    if (!narrow(knowing.nodes[region.inputs[tested - captures.begin()]],
                values_where(test.scalar, bound.number, arm == 0), true))
      continue;
    derive_facts(knowing);
    for (NodeId id = 0; id < region.size(); ++id) {
      if (can_only_overflow(region[id])) region.nodes[id].can_fail = knowing[id].can_fail;
    }
    branch.regions[arm] = std::make_shared<Graph>(std::move(region));
  }
}

void bound_state(const Graph& graph, Node& loop) {
  Graph body = *loop.regions[0];
  for (int round = 0; round < rounds; ++round) {
    bool is_narrower = false;
    for (size_t i = 0; i < loop.count; ++i) {
      const Node& entry = graph[loop.operands[i]];
      Node& state = body.nodes[body.inputs[i]];
      const NodeId next = body.results[i + (loop.op == Op::loop ? 1 : 0)];
      if (state.item != Item::integer || !entry.range_is_sure) continue;
      is_narrower |= narrow(state, entry.range.joined(body[next].range), body[next].range_is_sure);
      if (const std::optional<Interval> range = counter_range(body, i, next, entry.range))
        is_narrower |= narrow(state, *range, true);
    }
    if (!is_narrower) return;
    derive_facts(body);
    loop.regions = {std::make_shared<Graph>(body)};
  }
}

}  // namespace xetal::xir
