#pragma once

#include "codegen/emitter/emitter.h"

/// Each adds the launches for one kind of group to the plan. The group's stores already have their buffers.
namespace xetal::codegen {

void plan_items(FusedGraph& fused, const xir::Group& group, bool may_stream);
void plan_cells(FusedGraph& fused, const xir::Group& group);
/// Computes all of a node into a buffer, as part of a group's work.
void plan_copy(FusedGraph& fused, const xir::Group& group, NodeId node, BufferId into, std::string purpose);

void plan_reduction(FusedGraph& fused, const xir::Group& group);
void plan_product(FusedGraph& fused, const xir::Group& group);
void plan_scan(FusedGraph& fused, const xir::Group& group);
/// Also a `compact`.
void plan_replicate(FusedGraph& fused, const xir::Group& group);
void plan_bin_sums(FusedGraph& fused, const xir::Group& group);
/// The buffer already holds the old items. If those are still needed after a failure, `must_keep_on_failure`.
void plan_scatter(FusedGraph& fused, const xir::Group& group, bool must_keep_on_failure);

}  // namespace xetal::codegen
