#pragma once

#include "codegen/emitter/emitter.h"

/// Regions as code inside a kernel. Small arrays live in registers, one value for each item.
namespace xetal::codegen {

/// One result of a `cells` node whose results are scalars.
kir::Value write_part(Emitter& emitter, Frame& frame, NodeId part, const Position& position);

/// Runs a node of the kernel's own graph at one position of its shape, and stores its parts' cells.
void store_parts(Emitter& emitter, NodeId whole, const Position& position);

kir::Value write_fold_region(Emitter& emitter, Frame& frame, const xir::Node& fold, kir::Value left,
                             kir::Value right);

}  // namespace xetal::codegen
