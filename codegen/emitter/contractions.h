#pragma once

#include "codegen/emitter/emitter.h"

/// Fast math: a Float product and sum written as one op. What is contracted depends on the graph alone, so a
/// value that is computed in two places has the same bits in both.
namespace xetal::codegen {

/// The node, if it is a Float product that only its one user reads and that may be fused with it.
const xir::Node* fusable_product(const Emitter& emitter, const Frame& frame, NodeId node);

/// An item of a map together with its operands, if they contract.
std::optional<kir::Value> write_contraction(Emitter& emitter, Frame& frame, const xir::Node& map,
                                            const Position& position);

}  // namespace xetal::codegen
