#include "ir/passes/loops.h"

#include <algorithm>

#include "ir/lower/control.h"
#include "ir/passes/ranges.h"

namespace xetal::lower {

/// What goes round a loop. Each leaf is taken to stay as it is on entry until a turn is seen to change it, so
/// that constants stay constants and large arrays that are only read are not carried.
class Carried {
 public:
  explicit Carried(const Staged& entry) : entry_(entry), leaves_(leaves_of(entry)), varies_(leaves_.size()) {}

  /// Notes how a turn's result differs from what was assumed. If it does, the turn must be staged again.
  bool learn_from(const Staged& next) {
    bool learnt = false;
    const std::vector<Staged> leaves = leaves_of(next);
    for (size_t i = 0; i < leaves.size(); ++i) {
      if (!varies_[i] && identical(leaves[i], leaves_[i])) continue;
      const Item so_far = varies_[i].value_or(*leaves_[i].item());
      const Item item = so_far == leaves[i].item() ? so_far : Item::integer;
      learnt |= varies_[i] != item;
      varies_[i] = item;
    }
    return learnt;
  }

  /// The nodes, in the current scope, of the leaves that vary.
  std::vector<NodeId> nodes_of(Stager& stager, const Staged& state) const {
    std::vector<NodeId> nodes;
    const std::vector<Staged> leaves = leaves_of(state);
    for (size_t i = 0; i < leaves.size(); ++i) {
      if (varies_[i]) nodes.push_back(stager.graph().cast(stager.node(leaves[i]), *varies_[i]));
    }
    return nodes;
  }

  /// The state, with nodes of the current scope for the leaves that vary.
  Staged with_nodes(Stager& stager, std::span<const NodeId> nodes) const {
    std::vector<Staged> leaves = leaves_;
    for (size_t i = 0, next = 0; i < leaves.size(); ++i) {
      if (varies_[i]) leaves[i] = stager.staged(nodes[next++]);
    }
    return with_leaves(entry_, leaves);
  }

  /// The state at the start of a turn, as parameters of the current scope.
  Staged enter(Stager& stager) const {
    std::vector<NodeId> parameters;
    for (size_t i = 0; i < leaves_.size(); ++i) {
      if (varies_[i]) parameters.push_back(stager.scope().parameter(*varies_[i], leaves_[i].shape()));
    }
    return with_nodes(stager, parameters);
  }

  [[nodiscard]] const Staged& entry() const { return entry_; }

 private:
  Staged entry_;
  std::vector<Staged> leaves_;
  std::vector<std::optional<Item>> varies_;
};

struct Recursion {
  Carried carried;
  bool is_native = false;
  /// The form of a native function's result, and the types of its leaves, once an arm has shown them.
  std::optional<Staged> result_form;
  std::vector<xir::Node> result_types;
};

namespace {

/// A state may settle into its shape during the first steps, as a scalar that meets an array does.
constexpr int max_peeled_steps = 2;

struct Restage {
  const Recursion* recursion;
};

/// A result's leaves, and a form for it that outlives their scope.
struct Result {
  std::vector<NodeId> nodes;
  Staged form;
};

Staged with_parts(Stager& stager, const Staged& form, std::span<const NodeId> parts) {
  std::vector<Staged> leaves;
  for (const NodeId part : parts) leaves.push_back(stager.staged(part));
  return with_leaves(form, leaves);
}

Result result_of(Scope& body, const Outcome& outcome) {
  if (!outcome.value) refuse("it never returns");
  std::vector<NodeId> nodes;
  for (const Staged& leaf : leaves_of(*outcome.value)) nodes.push_back(body.node_for(leaf));
  if (!xir::fit_in_registers(body.graph.graph(), nodes)) refuse("a recursion gives a large array");
  return {nodes, with_leaves(*outcome.value, std::vector<Staged>(nodes.size()))};
}

xir::Node node_on_entry(Stager& stager, Op op, const Recursion& recursion) {
  xir::Node node{.op = op, .operands = recursion.carried.nodes_of(stager, recursion.carried.entry())};
  if (!xir::fit_in_registers(stager.graph().graph(), node.operands))
    refuse("a recursion changes a large array");
  return node;
}

std::vector<NodeId> add_with_body(Stager& stager, xir::Node node, ClosedRegion body) {
  node.count = static_cast<uint32_t>(node.operands.size());
  node.operands.insert(node.operands.end(), body.captures.begin(), body.captures.end());
  if (node.op == Op::call) node.operands.push_back(stager.node(stager.depth));
  node.regions = {stager.kernel_region(std::move(body.graph))};
  if (node.op == Op::loop) xir::bound_state(stager.graph().graph(), node);
  return stager.graph().add_with_parts(std::move(node));
}

/// The result is carried as more state, of which only the last turn's matters.
Staged close_loop(Stager& stager, Scope& body, const Recursion& recursion, const Staged& state,
                  const Outcome& outcome) {
  const Result value = result_of(body, outcome);
  std::vector<NodeId> results;
  stager.inside(body, [&] { results = recursion.carried.nodes_of(stager, outcome.next.value_or(state)); });
  results.insert(results.begin(), body.node_for(outcome.again.value_or(Value::boolean(false).as_literal())));
  xir::Node loop = node_on_entry(stager, Op::loop, recursion);
  for (const NodeId leaf : value.nodes) {
    const xir::Node type = body.graph[leaf];
    body.parameter(type.item, type.shape);
    loop.operands.push_back(stager.graph().zeros(type.item, type.shape));
    results.push_back(leaf);
  }
  const std::vector<NodeId> parts = add_with_body(stager, std::move(loop), body.close(results));
  return with_parts(stager, value.form, std::span(parts).last(value.nodes.size()));
}

Staged close_function(Stager& stager, Scope& body, Recursion& recursion, const Outcome& outcome) {
  Result value = result_of(body, outcome);
  std::vector<xir::Node>& assumed = recursion.result_types;
  if (!recursion.result_form) {
    recursion.result_form = value.form;
    for (const NodeId result : value.nodes) assumed.push_back(body.graph[result]);
    throw Restage{&recursion};
  }
  if (!identical(*recursion.result_form, value.form)) refuse_arguments();
  for (size_t i = 0; i < value.nodes.size(); ++i) {
    const xir::Node actual = body.graph[value.nodes[i]];
    if (actual.shape != assumed[i].shape || (actual.item == Item::real) != (assumed[i].item == Item::real)) {
      refuse("the shape of a recursion's result changes");
    }
    if (actual.item == Item::integer && assumed[i].item == Item::boolean) {
      assumed[i].item = Item::integer;
      throw Restage{&recursion};
    }
    value.nodes[i] = body.graph.cast(value.nodes[i], assumed[i].item);
  }
  ClosedRegion closed = body.close(value.nodes);
  // A function can be handed only buffers and registers, and a region's own arrays are neither.
  for (const NodeId capture : closed.captures) {
    if (stager.graph()[capture].items() > max_shape_items && !stager.scope().is_from_outermost(capture)) {
      refuse("a recursion reads a large local array");
    }
  }
  return with_parts(stager, value.form,
                    add_with_body(stager, node_on_entry(stager, Op::call, recursion), std::move(closed)));
}

}  // namespace

bool is_native(const Recursion& recursion) { return recursion.is_native; }

Outcome recur(Stager& stager, Recursion& recursion, const Staged& arguments, bool is_tail, int64_t frames) {
  if (recursion.carried.learn_from(arguments)) throw Restage{&recursion};
  if (is_tail && !recursion.is_native) return {.next = arguments};
  if (!recursion.is_native) {
    if (!stager.rules.regions.allows_calls)
      refuse("it recurs other than by a tail call, which only the CPU can do");
    recursion.is_native = true;
    throw Restage{&recursion};
  }
  // Until the other arms have shown the result's type, this one is left out.
  if (!recursion.result_form) throw Raises{};
  const std::vector<NodeId> parts =
      stager.graph().recurse(recursion.carried.nodes_of(stager, arguments), frames, recursion.result_types);
  return {with_parts(stager, *recursion.result_form, parts)};
}

Staged stage_recursion(Stager& stager, const Staged& entry,
                       const std::function<Outcome(const Staged&, Recursion&)>& body) {
  Recursion recursion{Carried(entry)};
  for (;;) {
    try {
      Scope scope(&stager.scope());
      Staged state;
      Outcome outcome;
      stager.inside(scope, [&] {
        state = recursion.carried.enter(stager);
        outcome = body(state, recursion);
      });
      return recursion.is_native ? close_function(stager, scope, recursion, outcome)
                                 : close_loop(stager, scope, recursion, state, outcome);
    } catch (const Restage& restage) {
      if (restage.recursion != &recursion) throw;
    }
  }
}

Staged stage_counted_loop(Stager& stager, int64_t times, Staged state,
                          const std::function<Staged(const Staged&)>& step) {
  Carried carried(state);
  for (int peeled = 0; times > 1;) {
    Scope scope(&stager.scope());
    Staged next;
    stager.inside(scope, [&] { next = step(carried.enter(stager)); });
    if (!alike(state, next)) {
      if (++peeled > max_peeled_steps) refuse("its state changes shape");
      state = step(state);
      carried = Carried(state);
      --times;
    } else if (!carried.learn_from(next)) {
      std::vector<NodeId> results;
      stager.inside(scope, [&] { results = carried.nodes_of(stager, next); });
      ClosedRegion body = scope.close(results);
      xir::CountedLoop loop{std::move(body.graph), carried.nodes_of(stager, state),
                            static_cast<uint32_t>(results.size()), times};
      loop.operands.insert(loop.operands.end(), body.captures.begin(), body.captures.end());
      const std::optional<std::vector<NodeId>> last =
          xir::add_loop(stager.graph(), std::move(loop), stager.rules.regions, stager.rules.max_serial_work);
      if (!last) refuse("a step has both checks and a loop that a failed check could keep from ending");
      return carried.with_nodes(stager, *last);
    }
  }
  return times == 1 ? step(state) : state;
}

}  // namespace xetal::lower
