#pragma once

#include <string>
#include <string_view>

#include "ir/xir/graph.h"

/// XIR as text, one node to a line:
///
///     %0 = input f64 [4 3]
///     %1 = view f64 [3 4] %0 (0 : 0 1) (0 : 1 0)
///     %2 = reduce add f64 [3] %1 axis=1
///     output %2
///
/// An axis map is `(offset : strides)`, with `wrap` last if it wraps. Regions follow their node in braces.
namespace xetal::xir {

std::string print(const Graph& graph);

/// Also verifies. Raises `bad-xir`.
Graph parse(std::string_view text);

}  // namespace xetal::xir
