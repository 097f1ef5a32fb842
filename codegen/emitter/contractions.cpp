#include "codegen/emitter/contractions.h"

namespace xetal::codegen {

using xir::Node;
using xir::ScalarOp;

const Node* fusable_product(const Emitter& emitter, const Frame& frame, NodeId id) {
  const Node& node = frame.graph[id];
  const bool is_product =
      node.op == xir::Op::map && node.scalar == ScalarOp::mul && node.item == xir::Item::real;
  const bool is_inlined =
      frame.fusion.placement[id] == xir::Placement::inlined || &frame.graph != &emitter.fused.graph;
  return is_product && is_inlined && frame.fusion.users[id] == 1 && fuses_multiply_add(emitter.schedule)
             ? &node
             : nullptr;
}

std::optional<kir::Value> write_contraction(Emitter& emitter, Frame& frame, const Node& map,
                                            const Position& position) {
  if (map.scalar != ScalarOp::add && map.scalar != ScalarOp::sub) return std::nullopt;
  for (size_t side = 0; side < 2; ++side) {
    const Node* product = fusable_product(emitter, frame, map.operands[side]);
    if (product == nullptr || product->shape != map.shape) continue;
    kir::Value terms[] = {emitter.operand(frame, product->operands[0], position),
                          emitter.operand(frame, product->operands[1], position),
                          emitter.operand(frame, map.operands[1 - side], position)};
    kir::Value& negated = terms[side == 0 ? 2 : 0];
    if (map.scalar == ScalarOp::sub) negated = emitter.out.op(kir::Op::neg, {negated});
    return write_multiply_add(emitter.out, emitter.schedule, terms[0], terms[1], terms[2]);
  }
  return std::nullopt;
}

}  // namespace xetal::codegen
