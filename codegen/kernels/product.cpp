// The inner product of any pair of scalar ops. Each result is still a right fold: the depth runs downwards.
// The CPU's schedule is that of Goto and van de Geijn (2008): a tile of results in registers, under a packed
// panel that stays in the first-level cache.

#include <fmt/core.h>

#include <algorithm>

#include "codegen/emitter/folds.h"
#include "codegen/kernels/generators.h"
#include "ir/passes/patterns.h"
#include "lang/values/cells.h"

namespace xetal::codegen {
namespace {

using kir::Value;
using xir::Node;

constexpr int64_t block_depth = 128;
constexpr int64_t tiles_down_a_task = 16;
constexpr int64_t panels_across_a_task = 8;

class Product {
 public:
  Product(FusedGraph& fused, const xir::Group& group)
      : fused_(fused),
        group_(group),
        reduce_(fused.graph[group.stores[0]]),
        match_(*xir::match_product(fused.graph, reduce_)),
        pairs_(fused.graph[match_.pairs]),
        item_(fused.graph[match_.by_row].item) {}

  void plan() {
    const std::string purpose =
        fmt::format("multiplies {} by {} by {}", match_.rows, match_.depth, match_.columns);
    if (!fused_.schedule.device.is_cpu) {
      return write_kernel(fused_, group_, purpose + ", in tiles in shared memory",
                          [&](Emitter& emitter) { return write_for_work_items(emitter); });
    }
    const bool has_many_registers = fused_.schedule.device.vector_registers >= 32;
    tile_rows_ = has_many_registers ? 6 : 4;
    panel_ = int64_t{has_many_registers ? 4 : 3} * fused_.schedule.lanes;
    if (!is_plain(match_.by_row, 0, reduce_.number)) pack_rows();
    if (!is_plain(match_.by_column, reduce_.number + 1, pairs_.rank()) || !is_contiguous_across() ||
        match_.rows > 4 * tile_rows_)
      pack_columns();
    write_kernel(fused_, group_, purpose + ", in tiles of registers",
                 [&](Emitter& emitter) { return write_for_tasks(emitter); });
  }

 private:
  /// Whether an operand is a matrix in memory, read by strides.
  [[nodiscard]] bool is_plain(NodeId id, size_t first_axis, size_t end_axis) const {
    const Node& view = fused_.graph[id];
    return end_axis - first_axis == 1 && view.op == xir::Op::view && fused_.buffers[view.operands[0]] &&
           std::ranges::none_of(view.axes, &xir::AxisMap::wraps);
  }

  [[nodiscard]] bool is_contiguous_across() const {
    const Node& view = fused_.graph[match_.by_column];
    return !view.axes.empty() && view.axes.back().strides.back() == 1;
  }

  Value operand_item(Emitter& emitter, NodeId operand, const Index& row, const Index& depth,
                     const Index& column) const {
    const std::span<const int64_t> shape = pairs_.shape;
    Position position = emitter.indices.unflatten(row, shape.first(reduce_.number));
    position.push_back(depth);
    for (Index& index : emitter.indices.unflatten(column, shape.subspan(reduce_.number + 1)))
      position.push_back(std::move(index));
    return emitter.item(operand, position);
  }

  void pack_rows() {
    rows_ = fused_.plan.add_buffer(storage_type(item_), match_.rows * match_.depth);
    const Shape shape = {match_.rows, match_.depth};
    write_kernel(fused_, group_, "packs the rows of a product", [&](Emitter& emitter) {
      return for_each_position(
          emitter, shape, {.work = 32 * static_cast<double>(item_count(shape))}, [&](const Position& at) {
            const Value value = operand_item(emitter, match_.by_row, at[0], at[1], {});
            emitter.store(emitter.memory_of(*rows_), emitter.indices.flatten(at, shape), value);
          });
    });
  }

  void pack_columns() {
    const int64_t panels = ceil_div(match_.columns, panel_);
    columns_ = fused_.plan.add_buffer(storage_type(item_), panels * match_.depth * panel_);
    const Sharing sharing{.work = 32 * static_cast<double>(match_.depth * match_.columns),
                          .separate_axes = 1,
                          .allows_vectors = false};
    write_kernel(fused_, group_, "packs the columns of a product into panels", [&](Emitter& emitter) {
      return for_each_position(emitter, {match_.depth, panels}, sharing, [&](const Position& at) {
        for_panel(emitter, emitter.indices.write(at[1]), [&](const Column& column) {
          const Value value = operand_item(emitter, match_.by_column, {}, at[0], column.index);
          emitter.out.store(emitter.out.memory(*columns_), packed_slot(emitter, at[0], column),
                            emitter.out.convert(value, storage_type(item_)));
        });
      });
    });
  }

  struct Column {
    Index index;
    Value panel;
    Value lane;
  };

  void for_panel(Emitter& emitter, Value panel, const std::function<void(const Column&)>& body) const {
    KernelWriter& out = emitter.out;
    const Value first = out.mul(panel, out.integer(panel_));
    const Value count = out.min(out.sub(out.argument(match_.columns), first), out.integer(panel_));
    emitter.lanes(emitter.hints_for(&pairs_), out.integer(0), count, static_cast<int>(panel_),
                  [&](Value lane) {
                    body({emitter.index_of(out.add(first, lane), {0, match_.columns - 1}), panel, lane});
                  });
  }

  Value packed_slot(Emitter& emitter, const Index& depth, const Column& column) const {
    KernelWriter& out = emitter.out;
    const Value line = out.add(out.mul(column.panel, out.extent(match_.depth)), emitter.indices.write(depth));
    return out.add(out.mul(line, out.integer(panel_)), column.lane);
  }

  Value row_item(Emitter& emitter, const Index& row, const Index& depth) const {
    if (!rows_) return operand_item(emitter, match_.by_row, row, depth, {});
    return emitter.load(emitter.memory_of(*rows_), item_, emitter.indices.sum(depth, row, match_.depth));
  }

  Value column_item(Emitter& emitter, const Index& depth, const Column& column) const {
    if (!columns_) return operand_item(emitter, match_.by_column, {}, depth, column.index);
    const Index slot =
        emitter.index_of(packed_slot(emitter, depth, column), {0, fused_.plan[*columns_].count});
    return emitter.load(emitter.memory_of(*columns_), item_, slot);
  }

  Value pair(Emitter& emitter, Value of_row, Value of_column) const {
    Operand operands[] = {{of_row, Emitter::known(fused_.graph[match_.by_row])},
                          {of_column, Emitter::known(fused_.graph[match_.by_column])}};
    if (pairs_.operands[0] != match_.by_row) std::swap(operands[0], operands[1]);
    return emitter.operate(pairs_.scalar, item_, operands, pairs_.can_fail);
  }

  Value add_pair(Emitter& emitter, Value of_row, Value of_column, Value rest) const {
    if (item_ == xir::Item::real && pairs_.scalar == xir::ScalarOp::mul &&
        reduce_.scalar == xir::ScalarOp::add) {
      return write_multiply_add(emitter.out, emitter.schedule, of_row, of_column, rest);
    }
    return fold_values(emitter, emitter.top(), reduce_, pair(emitter, of_row, of_column), rest);
  }

  [[nodiscard]] Source result(Emitter& emitter) const {
    return emitter.memory_of(*fused_.buffers[group_.stores[0]]);
  }

  /// Carries one tile of results through the depths from `end` - 1 down to `end` - `count`. Past the last row
  /// the tile repeats that row, and so neither reads nor fails where the program would not.
  void write_tile(Emitter& emitter, Value first_row, const Column& column, Value end, Value count) const {
    KernelWriter& out = emitter.out;
    const Index last = {match_.depth - 1};
    std::vector<Index> rows;
    for (int64_t i = 0; i < tile_rows_; ++i) {
      rows.push_back(emitter.index_of(
          out.min(out.add(first_row, out.integer(i)), out.offset(match_.rows - 1)), {0, match_.rows - 1}));
    }
    const auto for_rows = [&](const std::function<Value(size_t)>& value) {
      std::vector<Value> values;
      for (size_t i = 0; i < rows.size(); ++i) values.push_back(value(i));
      return values;
    };
    const auto slot = [&](size_t i) { return emitter.indices.sum(column.index, rows[i], match_.columns); };

    const Variables tile(out, std::vector<Value>(rows.size(), zero_of(out, reduce_.item)));
    const auto start = [&] {
      const Value of_column = column_item(emitter, last, column);
      tile.set(
          for_rows([&](size_t i) { return pair(emitter, row_item(emitter, rows[i], last), of_column); }));
    };
    const auto resume = [&] {
      tile.set(for_rows([&](size_t i) { return emitter.load(result(emitter), reduce_.item, slot(i)); }));
    };
    emitter.branch(out.eq(end, emitter.indices.write(last)), start, resume);
    out.loop(out.integer(0), count, [&](Value turn) {
      const Index depth =
          emitter.index_of(out.sub(out.sub(end, out.integer(1)), turn), {0, match_.depth - 1});
      const Value of_column = column_item(emitter, depth, column);
      const std::vector<Value> rest = tile.get();
      tile.set(for_rows([&](size_t i) {
        return add_pair(emitter, row_item(emitter, rows[i], depth), of_column, rest[i]);
      }));
    });
    const std::vector<Value> totals = tile.get();
    for (size_t i = 0; i < rows.size(); ++i) emitter.store(result(emitter), slot(i), totals[i]);
  }

  Grid write_for_tasks(Emitter& emitter) const {
    KernelWriter& out = emitter.out;
    const int64_t panel_count = ceil_div(match_.columns, panel_);
    const bool is_small = match_.rows * match_.depth * match_.columns < 1 << 21;
    const int64_t task_rows = is_small ? match_.rows : tiles_down_a_task * tile_rows_;
    const int64_t task_panels = is_small ? panel_count : panels_across_a_task;
    const Bounds rows = block_of(out, out.position(kir::Op::group_id, 0), task_rows, match_.rows);
    const Bounds panels = block_of(out, out.position(kir::Op::group_id, 1), task_panels, panel_count);
    const Value depths = emitter.indices.write({match_.depth - 1});
    out.loop(
        out.integer(0), depths,
        [&](Value done) {
          const Value end = out.sub(depths, done);
          out.loop(panels.begin, panels.end, [&](Value panel) {
            out.loop(
                rows.begin, rows.end,
                [&](Value row) {
                  for_panel(emitter, panel, [&](const Column& column) {
                    write_tile(emitter, row, column, end, out.min(end, out.integer(block_depth)));
                  });
                },
                tile_rows_);
          });
        },
        block_depth);
    return {.groups = {ceil_div(match_.rows, task_rows), ceil_div(panel_count, task_panels), 1}};
  }

  /// How many results a work-item keeps in registers, each way. Then each item that it reads from shared
  /// memory serves that many products.
  [[nodiscard]] int reach_of(const Schedule& schedule) const {
    const int64_t tile = schedule.tile;
    int reach = 1;
    while (schedule.device.warp_size > 0 && tile <= 16 && reach < 4 &&
           std::min(match_.rows, match_.columns) >= 4 * reach * tile &&
           2 * (2 * reach * tile * tile) * 8 <= schedule.device.shared_bytes) {
      reach *= 2;
    }
    return reach;
  }

  /// A work-item's results are an edge apart, so that its neighbours have the neighbouring ones. Past the end
  /// of an axis they repeat the last row or column, since all work-items must reach each barrier.
  Grid write_for_work_items(Emitter& emitter) const {
    KernelWriter& out = emitter.out;
    const int edge = emitter.schedule.tile;
    const int reach = reach_of(emitter.schedule);
    const auto clamped = [&](Value at, int64_t extent) {
      return emitter.index_of(out.max(out.min(at, out.offset(extent - 1)), out.integer(0)), {0, extent - 1});
    };
    const Value across = out.position(kir::Op::local_id, 0);
    const Value down = out.position(kir::Op::local_id, 1);
    const auto place = [&](int dimension, int i) {
      const Value first = out.mul(out.position(kir::Op::group_id, dimension), out.integer(edge * reach));
      return out.add(out.add(first, dimension == 0 ? across : down), out.integer(i * edge));
    };
    const auto of_row = [&](int i, const Index& depth) {
      return operand_item(emitter, match_.by_row, clamped(place(1, i), match_.rows), depth, {});
    };
    const auto of_column = [&](int i, const Index& depth) {
      return operand_item(emitter, match_.by_column, {}, depth, clamped(place(0, i), match_.columns));
    };
    const int64_t shared_items = int64_t{reach} * edge * edge;
    const auto shared = [&] {
      return Source{.kind = Source::Kind::memory,
                    .memory = out.array(kir::Space::shared, storage_type(item_), shared_items)};
    };
    const Source of_rows = shared();
    const Source of_columns = shared();
    const auto slot = [&](int i, Value major, Value minor) {
      const Value within = out.add(out.mul(major, out.integer(edge)), minor);
      return emitter.index_of(out.add(within, out.integer(i * edge * edge)), {0, shared_items});
    };
    // Each result, row by row, from what its row and its column give.
    const auto for_results = [&](const auto& left, const auto& right, const auto& combine) {
      std::vector<Value> lefts, rights, results;
      for (int i = 0; i < reach; ++i) lefts.push_back(left(i)), rights.push_back(right(i));
      for (int i = 0; i < reach * reach; ++i)
        results.push_back(combine(lefts[i / reach], rights[i % reach], i));
      return results;
    };

    const Index last = {match_.depth - 1};
    const Variables totals(
        out, for_results([&](int i) { return of_row(i, last); }, [&](int i) { return of_column(i, last); },
                         [&](Value left, Value right, int) { return pair(emitter, left, right); }));
    const Value depths = out.offset(match_.depth - 1);
    out.loop(
        out.integer(0), depths,
        [&](Value done) {
          const Value top = out.sub(out.sub(depths, done), out.integer(1));
          for (int i = 0; i < reach; ++i) {
            const Index own = slot(i, down, across);
            emitter.store(of_rows, own, of_row(i, clamped(out.sub(top, across), match_.depth)));
            emitter.store(of_columns, own, of_column(i, clamped(out.sub(top, down), match_.depth)));
          }
          out.barrier();
          out.loop(out.integer(0), out.min(out.sub(depths, done), out.integer(edge)), [&](Value turn) {
            const std::vector<Value> rest = totals.get();
            totals.set(for_results(
                [&](int i) { return emitter.load(of_rows, item_, slot(i, down, turn)); },
                [&](int i) { return emitter.load(of_columns, item_, slot(i, turn, across)); },
                [&](Value left, Value right, int i) { return add_pair(emitter, left, right, rest[i]); }));
          });
          out.barrier();
        },
        edge);
    const std::vector<Value> results = totals.get();
    const Value rows = out.argument(match_.rows), columns = out.argument(match_.columns);
    for (int i = 0; i < reach * reach; ++i) {
      const Value row = place(1, i / reach), column = place(0, i % reach);
      emitter.branch(out.bit_and(out.lt(column, columns), out.lt(row, rows)), [&] {
        const Index at =
            emitter.index_of(out.add(out.mul(row, columns), column), {0, match_.rows * match_.columns});
        emitter.store(result(emitter), at, results[i]);
      });
    }
    return {.groups = {ceil_div(match_.columns, edge * reach), ceil_div(match_.rows, edge * reach), 1},
            .group_size = {edge, edge, 1}};
  }

  FusedGraph& fused_;
  const xir::Group& group_;
  const Node& reduce_;
  xir::Product match_;
  const Node& pairs_;
  xir::Item item_;
  int64_t tile_rows_ = 0;
  int64_t panel_ = 0;
  std::optional<BufferId> rows_;
  std::optional<BufferId> columns_;
};

}  // namespace

void plan_product(FusedGraph& fused, const xir::Group& group) { Product(fused, group).plan(); }

}  // namespace xetal::codegen
