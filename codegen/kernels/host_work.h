#pragma once

#include <map>

#include "codegen/kernels/planner.h"
#include "ir/kir/hash.h"
#include "lang/values/value.h"

namespace xetal::codegen {

/// What makes a graph a whole program.
struct Script {
  bool is_for_cpu = false;
  std::vector<Value> inputs;
  /// In order: text that no kernel had a part in, or the number of a result to print.
  std::vector<std::variant<std::string, size_t>> output;
};

/// What a host does with a module's kernels.
struct HostWork {
  struct Flush {
    const xir::Graph& graph;
    const PlannedGraph& planned;
  };
  std::vector<Flush> flushes;
  const std::map<kir::Hash, size_t>& kernel_numbers;
  std::optional<Script> script;  ///< If the one flush is the whole program.
};

}  // namespace xetal::codegen
