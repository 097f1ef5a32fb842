#include <fmt/core.h>

#include "codegen/emitter/loops.h"
#include "codegen/kernels/generators.h"
#include "lang/values/array.h"

namespace xetal::codegen {
namespace {

using kir::Value;

/// A GPU writes up to this many cells in order; for more it first finds each position's last writer.
constexpr int64_t max_ordered_cells = 64;
constexpr double item_work = 24;

class Scatter {
 public:
  Scatter(FusedGraph& fused, const xir::Group& group, bool must_keep_on_failure)
      : fused_(fused),
        group_(group),
        node_(fused.graph[group.stores[0]]),
        cells_(fused.graph[node_.operands[2]].shape),
        must_keep_on_failure_(must_keep_on_failure) {}

  void plan() {
    const xir::Node& positions = fused_.graph[node_.operands[1]];
    const bool are_distinct =
        cells_[0] == 1 || (positions.op == xir::Op::iota && positions.axes[0].strides[0] != 0);
    if (are_distinct) return plan_all_at_once(std::nullopt);
    if (fused_.schedule.device.is_cpu || cells_[0] <= max_ordered_cells) return plan_in_order();
    const BufferId winners = fused_.plan.add_buffer(kir::Scalar::i32, node_.shape[0]);
    launch("clears the claims on positions", {node_.shape[0]}, [&](Emitter& emitter, const Position& at) {
      emitter.store(emitter.memory_of(winners), at[0], emitter.out.integer(0, kir::Scalar::i32));
    });
    launch("finds each position's last writer", {cells_[0]}, [&](Emitter& emitter, const Position& at) {
      const Value position = emitter.item(node_.operands[1], at);
      emitter.out.atomic_max(emitter.out.memory(winners), position, number_of(emitter, at[0]));
    });
    plan_all_at_once(winners);
  }

 private:
  static Value number_of(Emitter& emitter, const Index& cell) {
    return emitter.out.convert(emitter.indices.write(cell), kir::Scalar::i32);
  }

  void launch(std::string purpose, const Shape& shape,
              const std::function<void(Emitter&, const Position&)>& body) {
    write_kernel(fused_, group_, std::move(purpose), [&](Emitter& emitter) {
      return for_each_position(emitter, shape, {.work = item_work * static_cast<double>(item_count(shape))},
                               [&](const Position& at) {
                                 const Value may_write = must_keep_on_failure_
                                                             ? emitter.out.bit_not(emitter.out.failed())
                                                             : emitter.out.boolean(true);
                                 emitter.branch(may_write, [&] { body(emitter, at); });
                               });
    });
  }

  void write_item(Emitter& emitter, const Position& from) const {
    const Value value = emitter.item(node_.operands[2], from);
    Position to = from;
    const xir::Node& positions = fused_.graph[node_.operands[1]];
    to[0] = positions.op == xir::Op::iota
                ? emitter.indices.apply(positions.axes[0], {from[0]})
                : emitter.index_of(emitter.item(node_.operands[1], {from[0]}), {0, node_.shape[0] - 1});
    emitter.store(emitter.memory_of(*fused_.buffers[group_.stores[0]]),
                  emitter.indices.flatten(to, node_.shape), value);
  }

  void plan_all_at_once(std::optional<BufferId> winners) {
    launch(fmt::format("writes {} cells", cells_[0]), cells_, [&](Emitter& emitter, const Position& from) {
      if (!winners) return write_item(emitter, from);
      const Value position = emitter.item(node_.operands[1], {from[0]});
      const Value winner = emitter.out.load(emitter.out.memory(*winners), position);
      emitter.branch(emitter.out.eq(winner, number_of(emitter, from[0])), [&] { write_item(emitter, from); });
    });
  }

  /// In parallel across the items of a cell only.
  void plan_in_order() {
    launch(fmt::format("writes {} cells in order", cells_[0]), {cells_.begin() + 1, cells_.end()},
           [&](Emitter& emitter, const Position& within) {
             emitter.out.loop(emitter.out.integer(0), emitter.out.argument(cells_[0]), [&](Value cell) {
               Position from = within;
               from.insert(from.begin(), emitter.index_of(cell, {0, cells_[0] - 1}));
               write_item(emitter, from);
             });
           });
  }

  FusedGraph& fused_;
  const xir::Group& group_;
  const xir::Node& node_;
  Shape cells_;
  bool must_keep_on_failure_;
};

}  // namespace

void plan_scatter(FusedGraph& fused, const xir::Group& group, bool must_keep_on_failure) {
  Scatter(fused, group, must_keep_on_failure).plan();
}

}  // namespace xetal::codegen
