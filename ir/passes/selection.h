#pragma once

#include "ir/xir/builder.h"

namespace xetal::xir {

/// Stands for the grade of the keys where only the positions in `read` matter, if those are few and at one
/// end. It takes one pass over the keys, and fails if any is NaN or is beyond every other number.
std::optional<NodeId> select_extremes(Builder& builder, NodeId keys, Interval read);

}  // namespace xetal::xir
