#include "lang/syntax/tree.h"

namespace xetal::syntax {

void collect_bound_names(const Node& target, std::vector<const Node*>& names) {
  if (target.kind == NodeKind::variable || target.kind == NodeKind::function) names.push_back(&target);
  for (const Node* part : target.children) collect_bound_names(*part, names);
}

std::vector<const Node*> top_level_names(const Tree& tree) {
  std::vector<const Node*> names;
  for (const Node* statement : tree.statements) {
    if (statement->kind == NodeKind::binding) collect_bound_names((*statement)[0], names);
  }
  return names;
}

}  // namespace xetal::syntax
