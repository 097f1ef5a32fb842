#pragma once

#include <string>
#include <string_view>

#include "codegen/kernels/host_work.h"

namespace xetal {
class World;
}

namespace xetal::runtime {

struct Compiler;

/// The text of a `.xir` file that `run_module` takes, as docs/schedules.md describes it.
std::string write_module(const xir::Graph& graph, const codegen::Script& script);

/// Runs it on the compiler's device. Raises `bad-xir`.
void run_module(std::string_view text, Compiler& compiler, World& world);

}  // namespace xetal::runtime
