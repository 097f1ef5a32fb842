#include <algorithm>
#include <numeric>

#include "lang/diagnostics/diagnostic.h"
#include "lang/primitives/primitives.h"
#include "lang/primitives/structure.h"
#include "lang/values/cells.h"
#include "lang/values/convert.h"

namespace xetal::primitives {
namespace {

/// Writes `source`, which has items, into `result` from `start` on, rotated along one axis (from 0).
void store_rotated(Array& result, int64_t start, const Array& source, int64_t amount, size_t axis) {
  const int64_t extent = source.shape()[axis];
  const int64_t run = item_count(std::span(source.shape()).subspan(axis));
  const int64_t remainder = amount % extent;
  const int64_t cut = (remainder < 0 ? remainder + extent : remainder) * (run / extent);
  visit_item_type(source.type(), [&]<class T>(std::type_identity<T>) {
    const auto items = source.items<T>();
    T* out = result.mutable_items<T>().data() + start;
    for (auto in = items.begin(); in != items.end(); in += run)
      out = std::rotate_copy(in, in + cut, in + run, out);
  });
}

/// Writes one rotated copy for each way to give every axis an amount. Returns the index after the last.
int64_t store_rotations(Array& result, int64_t start, const Array& source, const Integers& amounts,
                        std::span<const uint8_t> axes) {
  for (const int64_t amount : amounts) {
    if (axes.size() == 1) {
      store_rotated(result, start, source, amount, axes[0] - 1);
      start += source.count();
    } else {
      const Value partly = Array::make(source.type(), source.shape());
      store_rotated(partly.as<Array>(), 0, source, amount, axes[0] - 1);
      start = store_rotations(result, start, partly.as<Array>(), amounts, axes.subspan(1));
    }
  }
  return start;
}

Shape axes_in_order(const Value& data) {
  Shape axes(rank_of(data));
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

}  // namespace

Value reverse(Value data) {
  if (tally_of(data) <= 1 || count_of(data) == 0) return data;
  const auto& source = data.as<Array>();
  if (const auto items = source.progression()) {
    const int64_t step = Progression{0, items->step}.at(-1);
    return Array::make_progression({items->at(source.count() - 1), step}, source.count());
  }
  const int64_t size = source.count() / tally_of(data);
  Value result = Array::make(source.type(), source.shape());
  visit_item_type(source.type(), [&]<class T>(std::type_identity<T>) {
    const auto items = source.items<T>();
    T* out = result.as<Array>().mutable_items<T>().data();
    if (size == 1) return void(std::reverse_copy(items.begin(), items.end(), out));
    for (auto end = items.end(); end != items.begin(); end -= size) out = std::copy(end - size, end, out);
  });
  return result;
}

Value rotate(const Value& amounts, const Value& data, std::span<const uint8_t> axes) {
  for (const int64_t axis : axes) check_axis(axis, rank_of(data));
  if (rank_of(amounts) > 1) {
    fail("rank", "o_- needs a scalar or a vector of amounts, got shape " + shape_text(shape_of(amounts)));
  }
  const Integers list(amounts);
  Shape shape = join_shapes(Shape(rank_of(amounts) * axes.size(), list.size()), shape_of(data));
  if (!data.is(Kind::array)) return filled(std::move(shape), data);
  Value result = Array::make(item_type_of(data), std::move(shape));
  if (count_of(result) > 0) store_rotations(result.as<Array>(), 0, data.as<Array>(), list, axes);
  return result;
}

Value flip(Value data) {
  if (rank_of(data) <= 1) return data;
  Shape sources = axes_in_order(data);
  std::reverse(sources.begin(), sources.end());
  return permute_axes(std::move(data), sources);
}

Value swap_axes(Value data, const Axes& axes) {
  if (axes.count != 2) {
    fail("axis", "o_\\ swaps two axes: write o_\\_jk, got " + std::to_string(axes.count) +
                     (axes.count == 1 ? " axis" : " axes"));
  }
  for (const int64_t axis : axes.list()) check_axis(axis, rank_of(data));
  Shape sources = axes_in_order(data);
  std::swap(sources[axes.digits[0] - 1], sources[axes.digits[1] - 1]);
  return permute_axes(std::move(data), sources);
}

Value transpose(const Value& places, Value data) {
  const Integers list(places);
  const int64_t rank = rank_of(data);
  if (list.size() != rank) {
    fail("length", "a permutation of " + std::to_string(list.size()) + " axes for an argument of rank " +
                       std::to_string(rank));
  }
  Shape sources(rank, -1);
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (list[axis] < 1 || list[axis] > rank || std::exchange(sources[list[axis] - 1], axis) != -1) {
      fail("domain", "a permutation lists each axis once, got " + shape_text(list.span()));
    }
  }
  return rank <= 1 ? std::move(data) : permute_axes(std::move(data), sources);
}

}  // namespace xetal::primitives
