#include "ir/passes/prune.h"

namespace xetal::xir {

Pruned prune(const Graph& graph, const std::vector<NodeId>& results, size_t fixed_inputs) {
  std::vector<bool> needed(graph.size());
  for (const NodeId result : results) needed[result] = true;
  for (size_t i = 0; i < fixed_inputs; ++i) needed[graph.inputs[i]] = true;
  for (NodeId id = graph.size(); id-- > 0;) {
    if (!needed[id] && !graph[id].can_fail) continue;
    needed[id] = true;
    for (const NodeId operand : graph[id].operands) needed[operand] = true;
  }

  Pruned pruned;
  std::vector<NodeId> renamed(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].op == Op::part) needed[id] = needed[graph[id].operands[0]];
    if (!needed[id]) continue;
    renamed[id] = pruned.graph.size();
    for (NodeId& operand : pruned.graph.nodes.emplace_back(graph[id]).operands) operand = renamed[operand];
  }
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    if (!needed[graph.inputs[i]]) continue;
    pruned.graph.inputs.push_back(renamed[graph.inputs[i]]);
    pruned.kept_inputs.push_back(i);
  }
  for (const NodeId result : results) pruned.graph.results.push_back(renamed[result]);
  return pruned;
}

}  // namespace xetal::xir
