#pragma once

#include "ir/passes/group_kinds.h"

namespace xetal::xir {

/// Rewrites that reach the same answer with less work.
struct Shortcuts {
  Graph graph;  ///< With the same inputs and results.
  /// It checks an assumption about the data, and so may fail where the original would not. Only under
  /// conservative checks.
  bool assumes = false;
};
Shortcuts take_shortcuts(Graph graph, const FusionRules& rules);

}  // namespace xetal::xir
