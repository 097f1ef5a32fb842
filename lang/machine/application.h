#pragma once

#include <vector>

#include "lang/core/core.h"

namespace xetal::machine {

class Module;

/// Nested applications that can be made as one call, because all but the outermost only gather arguments.
struct Application {
  const core::Expr* function;
  /// The `apply` and `apply2` nodes, innermost first.
  std::vector<const core::Expr*> layers;
  uint32_t argument_count = 0;
  /// Whether the function might have a lazy parameter. If so, there is one layer.
  bool may_be_lazy = false;
};

Application flatten_application(const core::Expr& application, const Module& module);

}  // namespace xetal::machine
