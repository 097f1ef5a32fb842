// Scans in one pass, and replication, which is a scan of counts. A few long lines take three launches: the
// total of each block, the scan of those totals, and each block again from what comes before it.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "codegen/emitter/folds.h"
#include "codegen/kernels/generators.h"
#include "lang/values/cells.h"

namespace xetal::codegen {
namespace {

using kir::Value;
using xir::Item;
using xir::Node;
using xir::ScalarOp;

/// The lines of a scan, each cut into blocks.
class Blocks {
 public:
  using Body = std::function<void(const Position& line, Bounds block,
                                  const std::function<Value(int64_t)>& total_before)>;

  Blocks(FusedGraph& fused, const xir::Group& group, const Node& scan, bool may_regroup)
      : fused_(fused),
        group_(group),
        scan_(scan),
        lines_(fused.graph[scan.operands[0]].shape),
        length_(lines_[scan.number]) {
    lines_.erase(lines_.begin() + scan.number);
    const bool is_cpu = fused.schedule.device.is_cpu;
    const bool is_long =
        is_cpu ? length_ >= 1 << 18 && item_count(lines_) < 8 : length_ >= 1024 && item_count(lines_) < 1024;
    block_length_ = !may_regroup || !is_long ? length_
                    : is_cpu                 ? 1 << 14
                                             : static_cast<int64_t>(std::sqrt(static_cast<double>(length_)));
    blocks_ = ceil_div(length_, block_length_);
    if (is_cut()) plan_totals();
  }

  [[nodiscard]] bool is_cut() const { return blocks_ > 1; }

  /// `total_before(0)` is what comes before the block, and `total_before(1)` what comes before the next.
  Grid for_each(Emitter& emitter, const Body& body) const {
    KernelWriter& out = emitter.out;
    if (!is_cut()) {
      return for_each_position(emitter, lines_, {.work = group_.work}, [&](const Position& line) {
        emitter.note_inner_loop();
        body(line, {out.integer(0), out.extent(length_)}, nullptr);
      });
    }
    return for_each_position(
        emitter, join_shapes(lines_, Shape{blocks_}),
        {.work = group_.work, .separate_axes = 1, .allows_vectors = false}, [&](const Position& position) {
          const Position line(position.begin(), position.end() - 1);
          block_ = position.back();
          body(line, block_of(out, emitter.indices.write(block_), block_length_, length_),
               [&](int64_t ahead) {
                 return emitter.load(emitter.memory_of(totals_), scan_.item,
                                     slot_of(emitter, line, emitter.indices.sum(block_, {ahead})));
               });
        });
  }

  Index along(Emitter& emitter, Value at) const {
    LoopHints& hints = emitter.hints_for(&scan_);
    hints.is_fold = true;
    hints.min_stride = length_;
    return emitter.index_of(at, {0, length_ - 1}, {&hints, 1, length_});
  }

 private:
  Index slot_of(Emitter& emitter, const Position& line, const Index& block) const {
    return emitter.indices.sum(block, emitter.indices.flatten(line, lines_), blocks_ + 1);
  }

  Value total_of(Emitter& emitter, const Position& line, Bounds block) const {
    const Node* folds[] = {&scan_};
    if (emitter.schedule.lanes > 1) {
      emitter.hints_for(&scan_.operands).min_stride = length_;
      return accumulate_in_vectors(emitter, emitter.top(), folds, line, block)[0];
    }
    const Accumulators accumulator(emitter, emitter.top(), folds);
    const Variables state(emitter.out, accumulator.empty());
    emitter.out.loop(block.begin, block.end, [&](Value at) {
      state.set(accumulator.add(state.get(), along_axis(scan_, line, along(emitter, at))));
    });
    return state.get()[0];
  }

  void plan_totals() {
    totals_ = fused_.plan.add_buffer(storage_type(scan_.item), item_count(lines_) * (blocks_ + 1));
    write_kernel(fused_, group_, fmt::format("totals {} blocks", blocks_), [&](Emitter& emitter) {
      return for_each(emitter, [&](const Position& line, Bounds block, const auto&) {
        const Value total = total_of(emitter, line, block);
        emitter.store(emitter.memory_of(totals_), slot_of(emitter, line, emitter.indices.sum(block_, {1})),
                      total);
      });
    });
    write_kernel(fused_, group_, "scans the totals of the blocks", [&](Emitter& emitter) {
      KernelWriter& out = emitter.out;
      const Source totals = emitter.memory_of(totals_);
      const Accumulator accumulator(emitter, emitter.top(), scan_);
      return for_each_position(emitter, lines_, {.allows_vectors = false}, [&](const Position& line) {
        const Variables sum(out, accumulator.empty());
        emitter.store(totals, slot_of(emitter, line, {}), sum.get()[0]);
        out.loop(out.integer(1), out.argument(blocks_ + 1), [&](Value block) {
          const Index slot = slot_of(emitter, line, emitter.index_of(block, {1, blocks_}));
          const Value total = emitter.load(totals, scan_.item, slot);
          sum.set(accumulator.merge(sum.get(), {total}));
          emitter.store(totals, slot, sum.get()[0]);
        });
      });
    });
  }

  FusedGraph& fused_;
  const xir::Group& group_;
  const Node& scan_;
  Shape lines_;
  int64_t length_;
  int64_t block_length_;
  int64_t blocks_;
  BufferId totals_{};
  mutable Index block_;  ///< While a body is being written.
};

/// The checks that one pass from the left needs, since each prefix is folded from the right.
class OverflowWatch {
 public:
  OverflowWatch(Emitter& emitter, const Node& scan)
      : emitter_(emitter),
        out_(emitter.out),
        scan_(scan),
        bounds_(out_, std::vector<Value>(scan.scalar == ScalarOp::add ? 2 : 1, *identity_of(out_, scan))) {}

  /// A sum overflows just when the greatest or the least sum of a run that ends here does. A product is
  /// watched by the magnitude of its factors other than 0, which may raise a false alarm.
  void see(Value item) const {
    const std::vector<Value> bounds = bounds_.get();
    const auto checked = [&](Value a, Value b) { return fold_values(emitter_, emitter_.top(), scan_, a, b); };
    const Value zero = out_.integer(0);
    if (scan_.scalar == ScalarOp::add) {
      const Value greatest = checked(item, out_.max(bounds[0], zero));
      return bounds_.set(std::vector{greatest, checked(item, out_.min(bounds[1], zero))});
    }
    const Value product = checked(out_.select(out_.eq(item, zero), out_.integer(1), item), bounds[0]);
    out_.fail_if(out_.eq(product, out_.integer(std::numeric_limits<int64_t>::min())));
    bounds_.set(std::vector{product});
  }

 private:
  Emitter& emitter_;
  KernelWriter& out_;
  const Node& scan_;
  Variables bounds_;
};

}  // namespace

void plan_scan(FusedGraph& fused, const xir::Group& group) {
  const NodeId id = group.stores[0];
  const Node& scan = fused.graph[id];
  const bool is_float_extreme =
      scan.item == Item::real && (scan.scalar == ScalarOp::min || scan.scalar == ScalarOp::max);
  const Blocks blocks(fused, group, scan, !is_float_extreme && xir::can_regroup(scan, fused.rules));
  write_kernel(
      fused, group, fmt::format("scans lines of {} items", scan.shape[scan.number]), [&](Emitter& emitter) {
        KernelWriter& out = emitter.out;
        return blocks.for_each(emitter, [&](const Position& line, Bounds block, const auto& total_before) {
          // A NaN gives way to whatever follows it, and so starts a Float extreme as an identity would.
          const Value start = blocks.is_cut()    ? total_before(0)
                              : is_float_extreme ? out.real(std::nan(""))
                                                 : *identity_of(out, scan);
          const Value total = out.variable(start);
          std::optional<OverflowWatch> watch;
          if (scan.can_fail && !blocks.is_cut()) watch.emplace(emitter, scan);
          out.loop(block.begin, block.end, [&](Value at) {
            const Position position = along_axis(scan, line, blocks.along(emitter, at));
            const Value item = emitter.item(scan.operands[0], position);
            if (watch) watch->see(item);
            const Operand operands[] = {{out.get(total)}, {item}};
            const Value next = emitter.operate(scan.scalar, scan.item, operands, false);
            out.set(total, next);
            emitter.store(emitter.memory_of(*fused.buffers[id]),
                          emitter.indices.flatten(position, scan.shape), next);
          });
        });
      });
}

void plan_replicate(FusedGraph& fused, const xir::Group& group) {
  const NodeId id = group.stores[0];
  const Node& replicate = fused.graph[id];
  const int64_t length = replicate.shape[0];
  const Node sum{.op = xir::Op::scan, .operands = {replicate.operands[0]}, .scalar = ScalarOp::add};
  const bool is_mask = fused.graph[sum.operands[0]].range.within({0, 1});
  const Blocks blocks(fused, group, sum, true);
  write_kernel(fused, group, fmt::format("replicates into {} items", length), [&](Emitter& emitter) {
    KernelWriter& out = emitter.out;
    return blocks.for_each(emitter, [&](const Position&, Bounds block, const auto& total_before) {
      const Value next = out.variable(blocks.is_cut() ? total_before(0) : out.integer(0));
      const Value end = blocks.is_cut() ? total_before(1) : out.argument(length);
      const auto put = [&](Value to, Value item) {
        emitter.store(emitter.memory_of(*fused.buffers[id]), emitter.index_of(to, {0, length - 1}), item);
      };
      // A mask's item is always written, and kept by moving past it: there is no branch to mispredict.
      const auto take = [&](Value at) {
        const Position position = {blocks.along(emitter, at)};
        const Value item = emitter.item(replicate.operands[1], position);
        const Value first = out.get(next);
        const Value after = out.add(first, emitter.item(replicate.operands[0], position));
        if (is_mask) put(first, item);
        if (!is_mask) out.loop(first, after, [&](Value to) { put(to, item); });
        out.set(next, after);
        return after;
      };
      emitter.branch(out.lt(out.get(next), end), [&] {
        const Value along = out.variable(block.begin);
        out.repeat([&] {
          const Value at = out.get(along);
          out.set(along, out.add(at, out.integer(1)));
          return out.lt(take(at), end);
        });
      });
    });
  });
}

}  // namespace xetal::codegen
