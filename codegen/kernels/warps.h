#pragma once

#include "codegen/emitter/loops.h"

/// Kernels for a device with warps, whose lanes exchange values and should touch neighbouring addresses.
namespace xetal::codegen {

/// Plans a reduction, a scan or a replication a warp at a time. Gives false, and plans nothing, if the device
/// has no warps or the group does not suit them.
bool plan_fold_in_warps(FusedGraph& fused, const xir::Group& group);

/// As `for_each_position` over the group's shape. With warps, a transposed operand passes through a tile in
/// shared memory, and light work on flat arrays goes two items at a time, which makes vector accesses.
Grid for_each_coalesced(Emitter& emitter, const Sharing& sharing, const PositionBody& body);

/// Whole warps, and so few that every kernel has registers for them.
int warp_group_size(const Schedule& schedule);

}  // namespace xetal::codegen
