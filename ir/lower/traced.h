#pragma once

#include <optional>

#include "ir/xir/graph.h"
#include "lang/values/deferred.h"

namespace xetal::lower {

/// What lowering needs of a Deferred. Every Deferred that it is given must be one of these.
struct Traced : Deferred {
  using Deferred::Deferred;

  /// The node of the outermost scope that computes it, until that work is done.
  std::optional<xir::NodeId> node;
  xir::Interval range;
  /// Its items, if they are evenly spaced, so that it is still a range after a flush or on the host.
  std::optional<Progression> progression;
};

}  // namespace xetal::lower
