#include "codegen/kernels/cell_order.h"

#include <bit>
#include <limits>

#include "ir/kir/ops.h"

namespace xetal::codegen {
namespace {

using kir::Op;
using kir::Scalar;
using kir::Value;

/// Merges each pair of runs. A cell's new place is its place in its own run plus the number of cells that
/// precede it in the other, so no work-item depends on another.
void write_merge(KernelWriter& w, const SortedCells& from, const SortedCells& to, int64_t cells,
                 int64_t run_length, Value place) {
  const Value count = w.argument(cells);
  const Value length = w.argument(run_length);
  const Value own_run = w.bit_and(place, w.op(Op::neg, {length}));
  const Value other_run = w.op(Op::bit_xor, {own_run, length});
  const Value begin = w.min(other_run, count);
  const Value end = w.min(w.add(other_run, length), count);

  const Value position = w.load(w.memory(from.positions), place);
  const Cell cell = {from.items, w.sub(position, w.integer(1)), w.load(w.memory(from.first_keys), place)};
  const Value preceding = w.sub(search_run(w, from, begin, end, cell, w.lt(other_run, own_run)), begin);
  const Value new_place = w.add(w.bit_and(place, w.bit_not(length)), preceding);
  w.store(w.memory(to.positions), new_place, position);
  w.store(w.memory(to.first_keys), new_place, cell.first_key);
}

}  // namespace

Value load_key(KernelWriter& w, BufferId items, Value index) {
  const Value item = w.load(w.memory(items), index);
  const Scalar type = w.type_of(item);
  if (!kir::is_real(type)) return w.convert(item, Scalar::i64);
  const Value bits =
      w.convert(w.convert(item, type == Scalar::f32 ? Scalar::i32 : Scalar::i64, Op::bitcast), Scalar::i64);
  const Value greatest = w.integer(std::numeric_limits<int64_t>::max() >> (64 - kir::bit_width(type)));
  const Value magnitude = w.bit_and(bits, greatest);
  const Value infinity = w.integer(kir::bits_of_real(std::numeric_limits<double>::infinity(), type));
  const Value with_sign = w.select(w.lt(bits, w.integer(0)), w.op(Op::neg, {magnitude}), magnitude);
  return w.select(w.lt(infinity, magnitude), greatest, with_sign);
}

Comparison compare_cell(KernelWriter& w, const SortedCells& sorted, Value place, const Cell& cell) {
  const Value first_key = w.load(w.memory(sorted.first_keys), place);
  const Comparison by_first = {w.lt(first_key, cell.first_key), w.eq(first_key, cell.first_key)};
  if (sorted.cell_size == 1) return by_first;

  const Value less = w.variable(by_first.less);
  const Value equal = w.variable(by_first.equal);
  w.branch(by_first.equal, [&] {
    const Value one = w.integer(1);
    const Value size = w.argument(sorted.cell_size);
    const Value number = w.sub(w.load(w.memory(sorted.positions), place), one);
    const Value column = w.variable(one);
    w.repeat([&] {
      const Value at = w.get(column);
      const Value left = load_key(w, sorted.items, w.add(w.mul(number, size), at));
      const Value right = load_key(w, cell.items, w.add(w.mul(cell.number, size), at));
      w.set(less, w.lt(left, right));
      w.set(equal, w.eq(left, right));
      w.set(column, w.add(at, one));
      return w.bit_and(w.eq(left, right), w.lt(w.add(at, one), size));
    });
  });
  return {w.get(less), w.get(equal)};
}

Value search_run(KernelWriter& w, const SortedCells& sorted, Value begin, Value end, const Cell& cell,
                 Value after_ties) {
  const Value low = w.variable(begin);
  const Value high = w.variable(end);
  w.branch(w.lt(begin, end), [&] {
    w.repeat([&] {
      const Value one = w.integer(1);
      const Value old_low = w.get(low);
      const Value old_high = w.get(high);
      const Value middle = w.op(Op::shift_right, {w.add(old_low, old_high), one});
      const Comparison order = compare_cell(w, sorted, middle, cell);
      const Value precedes = w.bit_or(order.less, w.bit_and(order.equal, after_ties));
      const Value new_low = w.select(precedes, w.add(middle, one), old_low);
      const Value new_high = w.select(precedes, old_high, middle);
      w.set(low, new_low);
      w.set(high, new_high);
      return w.lt(new_low, new_high);
    });
  });
  return w.get(low);
}

void launch_for_each(Plan& plan, const Schedule& schedule, int64_t count, std::string purpose,
                     const std::vector<Span>& sources,
                     const std::function<void(KernelWriter& writer, Value index)>& body) {
  KernelWriter w(plan);
  const Value index = w.global_id();
  w.branch(w.lt(index, w.argument(count)), [&] { body(w, index); });
  const int64_t groups = (count + schedule.group_size - 1) / schedule.group_size;
  w.launch({{groups, 1, 1}, {schedule.group_size, 1, 1}}, std::move(purpose), sources);
}

SortedCells plan_merge_sort(Plan& plan, const Schedule& schedule, const Grade& grade,
                            const std::vector<Span>& sources) {
  const auto add_buffer = [&] { return plan.add_buffer(Scalar::i64, grade.cells); };
  SortedCells sorted = {grade.keys, grade.cell_size, grade.result, add_buffer()};
  SortedCells spare = sorted;
  const auto passes = std::bit_width(static_cast<uint64_t>(grade.cells - 1));
  if (passes > 0) spare = {grade.keys, grade.cell_size, add_buffer(), add_buffer()};
  // The last pass must write the result.
  if (passes % 2 == 1) std::swap(sorted, spare);

  launch_for_each(plan, schedule, grade.cells, "start a merge sort", sources,
                  [&](KernelWriter& w, Value cell) {
                    w.store(w.memory(sorted.positions), cell, w.add(cell, w.integer(1)));
                    const Value key = load_key(w, grade.keys, w.mul(cell, w.argument(grade.cell_size)));
                    w.store(w.memory(sorted.first_keys), cell, key);
                  });
  for (int64_t length = 1; length < grade.cells; length *= 2) {
    launch_for_each(
        plan, schedule, grade.cells, "merge sorted runs", sources,
        [&](KernelWriter& w, Value place) { write_merge(w, sorted, spare, grade.cells, length, place); });
    std::swap(sorted, spare);
  }
  return sorted;
}

}  // namespace xetal::codegen
