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

using Values = std::vector<Value>;

/// The lines of some scans of one shape and axis, each cut into blocks.
class Blocks {
 public:
  using Body = std::function<void(const Position& line, Bounds block,
                                  const std::function<Values(int64_t)>& totals_before)>;

  Blocks(FusedGraph& fused, const xir::Group& group, std::vector<const Node*> scans, bool may_regroup)
      : fused_(fused),
        group_(group),
        scans_(std::move(scans)),
        scan_(*scans_[0]),
        lines_(fused.graph[scan_.operands[0]].shape),
        length_(lines_[scan_.number]) {
    lines_.erase(lines_.begin() + scan_.number);
    const bool is_cpu = fused.schedule.device.is_cpu;
    const bool is_long = is_cpu ? length_ >= xir::min_shared_scan && item_count(lines_) < 8
                                : length_ >= 1024 && item_count(lines_) < 1024;
    block_length_ = !may_regroup || !is_long ? length_
                    : is_cpu                 ? 1 << 14
                                             : static_cast<int64_t>(std::sqrt(static_cast<double>(length_)));
    blocks_ = ceil_div(length_, block_length_);
    if (is_cut()) plan_totals();
  }

  [[nodiscard]] bool is_cut() const { return blocks_ > 1; }

  /// `totals_before(0)` is what comes before the block, and `totals_before(1)` what comes before the next.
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
                 return load_totals(emitter, line, emitter.indices.sum(block_, {ahead}));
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

  Values load_totals(Emitter& emitter, const Position& line, const Index& block) const {
    Values totals;
    for (size_t i = 0; i < scans_.size(); ++i)
      totals.push_back(
          emitter.load(emitter.memory_of(totals_[i]), scans_[i]->item, slot_of(emitter, line, block)));
    return totals;
  }

  void store_totals(Emitter& emitter, const Position& line, const Index& block, const Values& totals) const {
    for (size_t i = 0; i < scans_.size(); ++i)
      emitter.store(emitter.memory_of(totals_[i]), slot_of(emitter, line, block), totals[i]);
  }

  Values totals_of(Emitter& emitter, const Position& line, Bounds block) const {
    if (emitter.schedule.lanes > 1) {
      emitter.hints_for(&scan_.operands).min_stride = length_;
      return accumulate_in_vectors(emitter, emitter.top(), scans_, line, block);
    }
    const Accumulators accumulator(emitter, emitter.top(), scans_);
    const Variables state(emitter.out, accumulator.empty());
    emitter.out.loop(block.begin, block.end, [&](Value at) {
      state.set(accumulator.add(state.get(), along_axis(scan_, line, along(emitter, at))));
    });
    return state.get();
  }

  void plan_totals() {
    for (const Node* scan : scans_)
      totals_.push_back(fused_.plan.add_buffer(storage_type(scan->item), item_count(lines_) * (blocks_ + 1)));
    write_kernel(fused_, group_, fmt::format("totals {} blocks", blocks_), [&](Emitter& emitter) {
      return for_each(emitter, [&](const Position& line, Bounds block, const auto&) {
        store_totals(emitter, line, emitter.indices.sum(block_, {1}), totals_of(emitter, line, block));
      });
    });
    write_kernel(fused_, group_, "scans the totals of the blocks", [&](Emitter& emitter) {
      KernelWriter& out = emitter.out;
      const Accumulators accumulator(emitter, emitter.top(), scans_);
      return for_each_position(emitter, lines_, {.allows_vectors = false}, [&](const Position& line) {
        const Variables sum(out, accumulator.empty());
        store_totals(emitter, line, {}, sum.get());
        out.loop(out.integer(1), out.argument(blocks_ + 1), [&](Value block) {
          const Index own = emitter.index_of(block, {1, blocks_});
          const Values totals = load_totals(emitter, line, own);
          sum.set(accumulator.merge(sum.get(), totals));
          store_totals(emitter, line, own, sum.get());
        });
      });
    });
  }

  FusedGraph& fused_;
  const xir::Group& group_;
  std::vector<const Node*> scans_;
  const Node& scan_;  ///< The first.
  Shape lines_;
  int64_t length_;
  int64_t block_length_;
  int64_t blocks_;
  std::vector<BufferId> totals_;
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
  const Blocks blocks(fused, group, {&scan}, xir::can_regroup_scan(scan, fused.rules));
  write_kernel(
      fused, group, fmt::format("scans lines of {} items", scan.shape[scan.number]), [&](Emitter& emitter) {
        KernelWriter& out = emitter.out;
        return blocks.for_each(emitter, [&](const Position& line, Bounds block, const auto& totals_before) {
          // A NaN gives way to whatever follows it, and so starts a Float extreme as an identity would.
          const Value start = blocks.is_cut()               ? totals_before(0)[0]
                              : xir::is_float_extreme(scan) ? out.real(std::nan(""))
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
            emitter.store(blocks.is_cut() ? emitter.stream_of(*fused.buffers[id])
                                          : emitter.memory_of(*fused.buffers[id]),
                          emitter.indices.flatten(position, scan.shape), next);
          });
        });
      });
}

void plan_replicate(FusedGraph& fused, const xir::Group& group) {
  const Node& node = fused.graph[group.core];
  const NodeId result = group.stores[0];
  const int64_t room = fused.graph[result].items();
  const int64_t length = fused.graph[node.operands[0]].items();
  const bool is_mask = fused.graph[node.operands[0]].range.within({0, 1});
  const bool is_compact = node.op == xir::Op::compact;
  const Node places{.op = xir::Op::scan, .operands = {node.operands[0]}, .scalar = ScalarOp::add};
  std::vector<const Node*> scans = {&places};
  for (const NodeId scan : group.running_totals) scans.push_back(&fused.graph[scan]);
  const Blocks blocks(fused, group, scans, true);

  const std::string purpose =
      is_compact ? fmt::format("filters {} items", length) : fmt::format("replicates into {} items", room);
  write_kernel(fused, group, purpose, [&](Emitter& emitter) {
    KernelWriter& out = emitter.out;
    return blocks.for_each(emitter, [&](const Position&, Bounds block, const auto& totals_before) {
      const Variables totals(out, blocks.is_cut() ? totals_before(0) : Values{out.integer(0)});
      const auto put = [&](Value to, Value item) {
        emitter.store(emitter.memory_of(*fused.buffers[result]), emitter.index_of(to, {0, room - 1}), item);
      };
      // A mask's item is always written, and kept by moving past it: there is no branch to mispredict.
      const auto take = [&](Value at) {
        const Position position = {blocks.along(emitter, at)};
        Values next = totals.get();
        const Value first = next[0];
        for (size_t i = 0; i < scans.size(); ++i) {
          const Operand operands[] = {{next[i]}, {emitter.item(scans[i]->operands[0], position)}};
          next[i] = emitter.operate(scans[i]->scalar, scans[i]->item, operands, false);
          if (i > 0) emitter.remember(emitter.top(), group.running_totals[i - 1], position, next[i]);
        }
        const Value item = emitter.item(node.operands[1], position);
        if (is_mask) put(first, item);
        if (!is_mask) out.loop(first, next[0], [&](Value to) { put(to, item); });
        totals.set(next);
        return next[0];
      };
      if (is_compact && !blocks.is_cut()) {
        out.loop(block.begin, block.end, take);
      } else {
        const Value end = blocks.is_cut() ? totals_before(1)[0] : out.argument(room);
        emitter.branch(out.lt(totals.get()[0], end), [&] {
          const Value along = out.variable(block.begin);
          out.repeat([&] {
            const Value at = out.get(along);
            out.set(along, out.add(at, out.integer(1)));
            return out.lt(take(at), end);
          });
        });
      }
      if (!is_compact) return;
      emitter.branch(out.eq(block.end, out.extent(length)), [&] {
        emitter.store(emitter.memory_of(*fused.buffers[group.stores[1]]), {}, totals.get()[0]);
      });
    });
  });
}

}  // namespace xetal::codegen
