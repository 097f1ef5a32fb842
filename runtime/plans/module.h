#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ir/xir/graph.h"
#include "lang/values/value.h"

namespace xetal {
class World;
}

namespace xetal::runtime {

struct Compiler;

/// What makes a graph a whole program.
struct Script {
  bool is_for_cpu = false;
  std::vector<Value> inputs;
  /// In order: text that no kernel had a part in, or the number of a result to print.
  std::vector<std::variant<std::string, size_t>> output;
};

/// The text of a `.xir` file that `run_module` takes, as docs/schedules.md describes it.
std::string write_module(const xir::Graph& graph, const Script& script);

/// Runs it on the compiler's device. Raises `bad-xir`.
void run_module(std::string_view text, Compiler& compiler, World& world);

}  // namespace xetal::runtime
