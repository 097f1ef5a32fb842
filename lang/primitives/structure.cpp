#include "lang/primitives/structure.h"

#include <algorithm>
#include <limits>

#include "lang/diagnostics/diagnostic.h"
#include "lang/primitives/primitives.h"
#include "lang/values/cells.h"
#include "lang/values/convert.h"

namespace xetal::primitives {
namespace {

int64_t magnitude(int64_t count) { return std::abs(std::max(count, -std::numeric_limits<int64_t>::max())); }

Value run_of_cells(Value array, int64_t first, int64_t tally) {
  Shape shape = array.as<Array>().shape();
  const int64_t offset = first * item_count(cell_shape_of(array));
  shape[0] = tally;
  return Array::view(std::move(array), offset, std::move(shape));
}

Value fill_for(const Value& array) {
  const Value item = count_of(array) > 0 ? item_at(array, 0) : Value();
  switch (item.kind()) {
    case Kind::boolean: return Value::boolean(false);
    case Kind::integer: return Value::integer(0);
    case Kind::real: return Value::real(0);
    case Kind::character: return Value::character(U' ');
    default: fail_empty();
  }
}

/// One side of a join whose result has the rank `rank`. A side one rank lower is a single slice.
struct JoinSide {
  [[nodiscard]] bool fits() const { return shape.empty() || shape.size() + 1 >= rank; }
  [[nodiscard]] int64_t extent(size_t axis) const { return shape.size() == rank ? shape[axis] : 1; }
  /// One of the extents other than that of the joined axis. A scalar has none.
  [[nodiscard]] int64_t other(size_t index, size_t axis) const {
    return shape[shape.size() == rank && index >= axis ? index + 1 : index];
  }

  std::span<const int64_t> shape;
  size_t rank;
};

/// The shape of a join along `axis` (from 0), with that axis moved to the front.
Shape joined_shape(const JoinSide& left, const JoinSide& right, size_t axis) {
  if (!left.fits() || !right.fits()) fail_shapes_differ(left.shape, right.shape);
  Shape shape(left.rank);
  for (size_t i = 0; i + 1 < shape.size(); ++i) {
    shape[i + 1] = (left.shape.empty() ? right : left).other(i, axis);
    if (!right.shape.empty() && right.other(i, axis) != shape[i + 1])
      fail_shapes_differ(left.shape, right.shape);
  }
  if (__builtin_add_overflow(left.extent(axis), right.extent(axis), &shape[0]))
    check_item_count(max_items + 1);
  return shape;
}

/// Joins two values whose cells are known to agree. The larger one grows, so that repeated joins are linear.
Value join(Value left, Value right, Shape shape) {
  const int64_t cell_size = item_count(std::span(shape).subspan(1));
  check_item_count(item_count(shape));
  const int64_t left_count = left.is(Kind::array) ? count_of(left) : cell_size;
  const int64_t right_count = right.is(Kind::array) ? count_of(right) : cell_size;
  ItemType type = item_type_of(count_of(left) > 0 ? left : right);
  if (count_of(right) > 0) type = common_type(type, item_type_of(right));

  const auto store = [&](Value& result, int64_t index, const Value& side) {
    if (side.is(Kind::array)) return store_items(result.as<Array>(), index, side);
    store_copies(result.as<Array>(), index, cell_size, side);
  };
  const auto can_grow = [&](const Value& side) { return side.is(Kind::array) && item_type_of(side) == type; };
  Value result;
  if (can_grow(left) && left_count >= right_count) {
    result = Array::grow(std::move(left), 0, std::move(shape));
    store(result, left_count, right);
  } else if (can_grow(right)) {
    result = Array::grow(std::move(right), left_count, std::move(shape));
    store(result, 0, left);
  } else {
    result = Array::make(type, std::move(shape));
    store(result, 0, left);
    store(result, left_count, right);
  }
  return result;
}

const Value& content_of(const Value& box) {
  if (!box.is(Kind::box)) fail("domain", "expected a box, got " + describe(box));
  return box.as<Box>().content;
}

}  // namespace

void fail_empty() { fail("empty", "the array is empty: there is no item to use (and no fill)"); }

Value first(const Value& data) {
  if (tally_of(data) == 0) fail_empty();
  return cell_at(data, 0);
}

Value reshape(const Value& extents, Value data) {
  const Integers integers(extents);
  Shape shape(integers.begin(), integers.end());
  for (const int64_t extent : shape) {
    if (extent < 0) fail("domain", "a shape cannot hold " + std::to_string(extent));
  }
  const int64_t count = item_count(shape);
  const int64_t period = count_of(data);
  check_item_count(count);
  if (period == 0 && count > 0) fail_empty();
  if (count <= period) return with_shape(std::move(data), std::move(shape));
  if (period == 1) return filled(std::move(shape), item_at(data, 0));

  Value result = Array::make(item_type_of(data), std::move(shape));
  auto& array = result.as<Array>();
  store_items(array, 0, data);
  visit_item_type(array.type(), [&]<class T>(std::type_identity<T>) {
    T* items = array.mutable_items<T>().data();
    for (int64_t done = period; done < count; done *= 2)
      std::copy_n(items, std::min(done, count - done), items + done);
  });
  return result;
}

Value take(int64_t count, Value data) {
  data = as_array(std::move(data));
  const int64_t wanted = magnitude(count);
  const int64_t tally = tally_of(data);
  if (wanted <= tally) return run_of_cells(std::move(data), count < 0 ? tally - wanted : 0, wanted);

  const Value fill = fill_for(data);
  Shape shape = data.as<Array>().shape();
  shape[0] = wanted;
  Value result = Array::make(item_type_of(data), std::move(shape));
  const int64_t padding = count_of(result) - count_of(data);
  store_items(result.as<Array>(), count < 0 ? padding : 0, data);
  store_copies(result.as<Array>(), count < 0 ? 0 : count_of(data), padding, fill);
  return result;
}

Value drop(int64_t count, Value data) {
  data = as_array(std::move(data));
  const int64_t tally = tally_of(data);
  const int64_t dropped = std::min(magnitude(count), tally);
  return run_of_cells(std::move(data), count < 0 ? 0 : dropped, tally - dropped);
}

Value require_shape(const Value& extents, Value data) {
  const Integers expected(extents);
  if (!same_shape(shape_of(data), expected.span())) {
    fail("shape-mismatch",
         "shape " + shape_text(shape_of(data)) + ", expected " + shape_text(expected.span()));
  }
  return data;
}

Value cat(Value left, Value right, int64_t axis) {
  const int64_t rank = std::max<int64_t>({rank_of(left), rank_of(right), 1});
  check_axis(axis, rank);
  const auto side = [&](const Value& value) { return JoinSide{shape_of(value), static_cast<size_t>(rank)}; };
  Shape shape = joined_shape(side(left), side(right), axis - 1);
  if (rank_of(left) == rank) left = move_axis(std::move(left), axis - 1, 0);
  if (rank_of(right) == rank) right = move_axis(std::move(right), axis - 1, 0);
  return move_axis(join(std::move(left), std::move(right), std::move(shape)), 0, axis - 1);
}

Value disclose(const Value& box) {
  if (box.is(Kind::array)) fail("rank", "d_isclose opens one box, got shape " + shape_text(shape_of(box)));
  return content_of(box);
}

Value mix(const Value& boxes) {
  std::vector<Value> contents;
  contents.reserve(count_of(boxes));
  for (int64_t i = 0; i < count_of(boxes); ++i) contents.push_back(content_of(item_at(boxes, i)));
  return assemble(contents, shape_of(boxes));
}

}  // namespace xetal::primitives
