#include "codegen/emitter/contractions.h"

#include "codegen/arithmetic/terms.h"

namespace xetal::codegen {
namespace {

using kir::Value;
using xir::Node;
using xir::ScalarOp;

/// The node, if it is that op on Floats and is computed for its one user alone.
const Node* private_map(const Emitter& emitter, const Frame& frame, NodeId id, ScalarOp op) {
  const Node& node = frame.graph[id];
  const bool is_inlined =
      frame.fusion.placement[id] == xir::Placement::inlined || &frame.graph != &emitter.fused.graph;
  const bool matches = node.op == xir::Op::map && node.scalar == op && node.item == xir::Item::real;
  return matches && is_inlined && frame.fusion.users[id] == 1 && fuses_multiply_add(emitter.schedule)
             ? &node
             : nullptr;
}

std::optional<Value> write_sum(Emitter& emitter, Frame& frame, const Node& sum, const Position& position) {
  for (size_t side = 0; side < 2; ++side) {
    const Node* product = fusable_product(emitter, frame, sum.operands[side]);
    if (product == nullptr || product->shape != sum.shape) continue;
    Value terms[] = {emitter.operand(frame, product->operands[0], position),
                     emitter.operand(frame, product->operands[1], position),
                     emitter.operand(frame, sum.operands[1 - side], position)};
    Value& negated = terms[side == 0 ? 2 : 0];
    if (sum.scalar == ScalarOp::sub) negated = emitter.out.op(kir::Op::neg, {negated});
    return write_multiply_add(emitter.out, emitter.schedule, terms[0], terms[1], terms[2]);
  }
  return std::nullopt;
}

/// The root of `radicand`, or that times the radicand.
struct Root {
  NodeId radicand;
  bool is_cubed;
};

std::optional<Root> match_root(const Emitter& emitter, const Frame& frame, NodeId id) {
  if (const Node* root = private_map(emitter, frame, id, ScalarOp::sqrt))
    return Root{root->operands[0], false};
  const Node* product = private_map(emitter, frame, id, ScalarOp::mul);
  for (size_t side = 0; side < 2 && product != nullptr; ++side) {
    const Node* root = private_map(emitter, frame, product->operands[side], ScalarOp::sqrt);
    if (root != nullptr && root->operands[0] == product->operands[1 - side])
      return Root{root->operands[0], true};
  }
  return std::nullopt;
}

/// A CPU's divider is several times faster on 32 bits, and two terms of a series in the error restore the
/// rest. Whatever 32 bits cannot hold, errors included, shows as a large error and is divided in full.
Value divide_by_root(Emitter& emitter, Value dividend, Value radicand, bool is_cubed) {
  using namespace terms;
  KernelWriter& out = emitter.out;
  const Value rough_root = out.op(Op::sqrt, {out.convert(radicand, Scalar::f32)});
  const Real estimate(out, out.convert(out.div(out.real(1, Scalar::f32), rough_root), Scalar::f64));
  const Real square = estimate * estimate;
  const Real error = fma(-Real(out, radicand), square, 1.0);
  const Real power = is_cubed ? estimate * square : estimate;
  const Real series = is_cubed ? fma(error, 15.0 / 8, 3.0 / 2) : fma(error, 3.0 / 8, 1.0 / 2);
  Real quotient = Real(out, dividend) * (power * fma(error, series, 1.0));
  when(!(abs(error) < 0x1p-20), quotient, [&] {
    const Operand under_root[] = {{radicand}};
    const Value root = emitter.operate(ScalarOp::sqrt, xir::Item::real, under_root, true);
    const Operand operands[] = {{dividend}, {is_cubed ? out.mul(radicand, root) : root}};
    return Real(out, emitter.operate(ScalarOp::div, xir::Item::real, operands, true));
  });
  return quotient.in(out);
}

}  // namespace

const Node* fusable_product(const Emitter& emitter, const Frame& frame, NodeId id) {
  return private_map(emitter, frame, id, ScalarOp::mul);
}

std::optional<Value> write_contraction(Emitter& emitter, Frame& frame, const Node& map,
                                       const Position& position) {
  if (map.scalar == ScalarOp::add || map.scalar == ScalarOp::sub)
    return write_sum(emitter, frame, map, position);
  if (map.scalar != ScalarOp::div || !emitter.schedule.device.is_cpu || map.rank() == 0) return std::nullopt;
  const std::optional<Root> root = match_root(emitter, frame, map.operands[1]);
  if (!root || frame.graph[root->radicand].shape != map.shape) return std::nullopt;
  const Value dividend = emitter.operand(frame, map.operands[0], position);
  return divide_by_root(emitter, dividend, emitter.item(frame, root->radicand, position), root->is_cubed);
}

}  // namespace xetal::codegen
