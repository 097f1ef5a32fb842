#pragma once

#include "ir/xir/builder.h"

namespace xetal::xir {

/// Stands for a sum over a one-hot table, if the node is one: a histogram, or sums of values by group. It
/// adds each value to its own bin alone. It fails if an Int is large enough that a sum might overflow, or if
/// a Float is not finite, which the zeros of the table would have spread to every bin.
std::optional<NodeId> sum_by_groups(Builder& builder, const Node& reduce, bool regroups_floats);

}  // namespace xetal::xir
