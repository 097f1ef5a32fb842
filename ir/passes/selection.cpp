// The k least keys lie in the k blocks whose own least keys are least. Finding those is a reduction, into
// which the keys' producer fuses, and leaves only two short sorts.

#include "ir/passes/selection.h"

#include <bit>
#include <cmath>

#include "ir/xir/views.h"

namespace xetal::xir {
namespace {

/// Long enough that reducing a block is mostly reading it.
constexpr int64_t min_block = 256;
/// The keys must be this many times the candidates.
constexpr int64_t min_saving = 4;

/// The positions, from 0, of the first `count` keys in sorted order.
NodeId least_positions(Builder& builder, NodeId keys, int64_t count) {
  const NodeId grade = builder.add({.op = Op::grade, .shape = builder[keys].shape, .operands = {keys}});
  return builder.map(ScalarOp::sub, {slice(builder, grade, 0, 0, count), builder.integer(1)});
}

NodeId block_minima(Builder& builder, NodeId keys, int64_t block) {
  const Shape blocks = {builder[keys].items() / block, block};
  if (builder[keys].item != Item::real)
    return builder.fold(Op::reduce, ScalarOp::min, builder.reshape(keys, blocks), 1);
  // `max` turns a NaN into its right operand, which then shows in the minimum.
  const NodeId lowest = builder.constant(Item::real, std::bit_cast<int64_t>(-HUGE_VAL));
  const NodeId numbers = builder.map(ScalarOp::max, {keys, lowest});
  const NodeId minima = builder.fold(Op::reduce, ScalarOp::min, builder.reshape(numbers, blocks), 1);
  builder.check(builder.map(ScalarOp::eq, {minima, lowest}));
  return minima;
}

NodeId select_least(Builder& builder, NodeId keys, int64_t count, int64_t block) {
  const int64_t length = builder[keys].items();
  const NodeId best = least_positions(builder, block_minima(builder, keys, block), count);
  // In their first order, so that equal keys keep theirs.
  const NodeId blocks = builder.gather(best, least_positions(builder, best, count));
  const NodeId starts = builder.map(ScalarOp::mul, {blocks, builder.integer(block)});
  const NodeId within = builder.map(
      ScalarOp::add,
      {insert_axis(builder, starts, 1, block), insert_axis(builder, builder.count_from(0, block), 0, count)});
  const NodeId left_over = builder.count_from(length / block * block, length % block);
  const NodeId candidates = builder.concat(0, {ravel(builder, within), left_over});
  const NodeId candidate_keys = builder.gather(keys, candidates);
  if (builder[keys].item == Item::real && length % block != 0) {
    const NodeId last = builder.gather(keys, left_over);
    builder.check(builder.map(ScalarOp::ne, {last, last}));
  }
  return builder.gather(candidates, least_positions(builder, candidate_keys, count));
}

}  // namespace

std::optional<NodeId> select_extremes(Builder& builder, NodeId keys, Interval read) {
  if (builder[keys].rank() != 1 || builder[keys].item == Item::boolean) return std::nullopt;
  const int64_t length = builder[keys].items();
  const bool is_prefix = read.high < length - read.low;
  const int64_t count = is_prefix ? read.high + 1 : length - read.low;
  const auto balanced =
      static_cast<uint64_t>(std::sqrt(static_cast<double>(length) / static_cast<double>(count)));
  const int64_t block = std::max<int64_t>(min_block, static_cast<int64_t>(std::bit_floor(balanced)));
  if (min_saving * count * block > length) return std::nullopt;

  const NodeId unread = builder.broadcast(builder.integer(1), {length - count});
  if (is_prefix) {
    const NodeId least = select_least(builder, keys, count, block);
    return builder.concat(0, {builder.map(ScalarOp::add, {least, builder.integer(1)}), unread});
  }
  const NodeId mirrored = reverse(builder, builder.map(ScalarOp::neg, {keys}), 0);
  const NodeId greatest =
      builder.map(ScalarOp::sub, {builder.extent(length), select_least(builder, mirrored, count, block)});
  return builder.concat(0, {unread, reverse(builder, greatest, 0)});
}

}  // namespace xetal::xir
