#include "lang/values/cells.h"

#include <algorithm>
#include <numeric>

#include "lang/core/core.h"
#include "lang/diagnostics/diagnostic.h"

namespace xetal {
namespace {

/// A scalar as it is stored among items of type T.
template <class T>
T stored_as(const Value& scalar) {
  if constexpr (std::is_same_v<T, Value>) {
    return scalar;
  } else if constexpr (std::is_same_v<T, double>) {
    return scalar.is(Kind::real) ? scalar.as_real() : static_cast<double>(scalar.as_integer());
  } else {
    return static_cast<T>(scalar.as_integer());
  }
}

/// The type that holds the items of all the values. Without items, it is the kind of the first.
ItemType common_type_of(std::span<const Value> values, ItemType if_none) {
  std::optional<ItemType> type;
  for (const Value& value : values) {
    if (count_of(value) > 0) type = type ? common_type(*type, item_type_of(value)) : item_type_of(value);
  }
  return type.value_or(values.empty() ? if_none : item_type_of(values.front()));
}

/// Walks a shape in row-major order, keeping the sum of each index times its axis's stride.
class Odometer {
 public:
  Odometer(std::span<const int64_t> shape, std::span<const int64_t> strides) {
    for (size_t axis = shape.size(); axis-- > 0;) {
      if (shape[axis] != 1) wheels_.push_back({shape[axis], strides[axis], 0});
    }
  }

  [[nodiscard]] int64_t offset() const { return offset_; }

  void advance() {
    for (Wheel& wheel : wheels_) {
      offset_ += wheel.stride;
      if (++wheel.index < wheel.extent) return;
      offset_ -= wheel.stride * wheel.extent;
      wheel.index = 0;
    }
  }

 private:
  struct Wheel {
    int64_t extent;
    int64_t stride;
    int64_t index;
  };
  std::vector<Wheel> wheels_;
  int64_t offset_ = 0;
};

/// The row-major strides of a shape that has items.
Shape strides_of(std::span<const int64_t> shape) {
  Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

/// The least shape that holds each of the cells once they are raised to one rank.
Shape enclosing_shape(std::span<const Value> cells) {
  size_t rank = 0;
  for (const Value& cell : cells) rank = std::max(rank, shape_of(cell).size());
  Shape enclosing(rank, 0);
  for (const Value& cell : cells) {
    const auto shape = shape_of(cell);
    const size_t added = rank - shape.size();
    for (size_t axis = 0; axis < rank; ++axis) {
      enclosing[axis] = std::max(enclosing[axis], axis < added ? 1 : shape[axis - added]);
    }
  }
  return enclosing;
}

Value padding_for(ItemType type) {
  if (type == ItemType::character) return Value::character(U' ');
  if (type == ItemType::general) return Value::make<Box>(Array::make(ItemType::integer, {0}));
  return Value::boolean(false);
}

}  // namespace

ItemType item_type_for(core::ItemHint hint, ItemType if_unknown) {
  switch (hint) {
    case core::ItemHint::boolean: return ItemType::boolean;
    case core::ItemHint::integer: return ItemType::integer;
    case core::ItemHint::real: return ItemType::real;
    case core::ItemHint::character: return ItemType::character;
    case core::ItemHint::box: return ItemType::general;
    case core::ItemHint::unknown: break;
  }
  return if_unknown;
}

ItemType common_type(ItemType left, ItemType right) {
  const ItemType wider = std::max(left, right);
  return left == right || wider <= ItemType::real ? wider : ItemType::general;
}

bool same_shape(std::span<const int64_t> left, std::span<const int64_t> right) {
  return std::equal(left.begin(), left.end(), right.begin(), right.end());
}

Shape join_shapes(std::span<const int64_t> front, std::span<const int64_t> back) {
  Shape shape(front.size() + back.size());
  std::copy(back.begin(), back.end(), std::copy(front.begin(), front.end(), shape.begin()));
  return shape;
}

std::string shape_text(std::span<const int64_t> shape) {
  if (shape.empty()) return "(a scalar)";
  std::string text;
  for (const int64_t extent : shape) text += (text.empty() ? "" : " ") + std::to_string(extent);
  return text;
}

void fail_shapes_differ(std::span<const int64_t> left, std::span<const int64_t> right) {
  fail("shape-mismatch", "shapes differ: " + shape_text(left) + " and " + shape_text(right));
}

Value subarray_at(const Value& value, int64_t rank, int64_t index) {
  if (rank == 0) return item_at(value, index);
  if (rank == rank_of(value)) return value;
  const auto shape = shape_of(value).last(rank);
  return Array::view(value, index * item_count(shape), Shape(shape.begin(), shape.end()));
}

Value cell_at(const Value& value, int64_t index) {
  return value.is(Kind::array) ? subarray_at(value, rank_of(value) - 1, index) : value;
}

Value as_array(Value value) { return value.is(Kind::array) ? std::move(value) : filled({1}, value); }

Value with_shape(Value value, Shape shape) {
  if (shape.empty()) return item_at(value, 0);
  if (!value.is(Kind::array)) return filled(std::move(shape), value);
  return Array::view(std::move(value), 0, std::move(shape));
}

Value with_item_type(Value array, ItemType type) {
  if (item_type_of(array) == type) return array;
  Value result = Array::make(type, array.as<Array>().shape());
  store_items(result.as<Array>(), 0, array);
  return result;
}

Value filled(Shape shape, const Value& scalar) {
  if (shape.empty()) return scalar;
  Value result = Array::make(item_type_of(scalar), std::move(shape));
  store_copies(result.as<Array>(), 0, count_of(result), scalar);
  return result;
}

Value integer_vector(std::span<const int64_t> items) {
  Value result = Array::make(ItemType::integer, {static_cast<int64_t>(items.size())});
  std::copy(items.begin(), items.end(), result.as<Array>().mutable_items<int64_t>().begin());
  return result;
}

void store_item(Array& array, int64_t index, const Value& scalar) {
  visit_item_type(array.type(), [&]<class T>(std::type_identity<T>) {
    array.mutable_items<T>()[index] = stored_as<T>(scalar);
  });
}

void store_copies(Array& array, int64_t index, int64_t count, const Value& scalar) {
  visit_item_type(array.type(), [&]<class T>(std::type_identity<T>) {
    std::fill_n(array.mutable_items<T>().data() + index, count, stored_as<T>(scalar));
  });
}

void store_items(Array& array, int64_t index, const Value& source) {
  if (!source.is(Kind::array)) return store_item(array, index, source);
  const auto& from = source.as<Array>();
  visit_item_type(array.type(), [&]<class To>(std::type_identity<To>) {
    visit_item_type(from.type(), [&]<class From>(std::type_identity<From>) {
      const auto items = from.items<From>();
      To* to = array.mutable_items<To>().data() + index;
      if constexpr (std::is_same_v<To, From>) {
        std::copy(items.begin(), items.end(), to);
      } else {
        for (const From& item : items) *to++ = stored_as<To>(scalar_of(item));
      }
    });
  });
}

Value array_of_items(std::span<const Value> items, Shape shape, ItemType if_empty) {
  if (shape.empty()) return items.front();
  Value result = Array::make(common_type_of(items, if_empty), std::move(shape));
  auto& array = result.as<Array>();
  visit_item_type(array.type(), [&]<class T>(std::type_identity<T>) {
    std::transform(items.begin(), items.end(), array.mutable_items<T>().begin(), stored_as<T>);
  });
  return result;
}

Value array_of_cells(std::span<const Value> cells, std::span<const int64_t> frame) {
  for (const Value& cell : cells) {
    if (!same_shape(shape_of(cells.front()), shape_of(cell))) {
      fail_shapes_differ(shape_of(cells.front()), shape_of(cell));
    }
  }
  return assemble(cells, frame);
}

Value assemble(std::span<const Value> cells, std::span<const int64_t> frame, ItemType if_empty) {
  if (frame.empty()) return cells.front();
  const Shape cell_shape = enclosing_shape(cells);
  Value result = Array::make(common_type_of(cells, if_empty), join_shapes(frame, cell_shape));
  auto& array = result.as<Array>();
  if (array.count() == 0) return result;

  const int64_t cell_size = item_count(cell_shape);
  const Shape strides = strides_of(cell_shape);
  int64_t start = 0;
  for (const Value& cell : cells) {
    if (count_of(cell) < cell_size) store_copies(array, start, cell_size, padding_for(array.type()));
    if (count_of(cell) == cell_size || rank_of(cell) <= 1) {
      store_items(array, start, cell);
    } else {
      Odometer place(shape_of(cell), std::span(strides).last(rank_of(cell)));
      for (int64_t i = 0; i < count_of(cell); ++i, place.advance()) {
        store_item(array, start + place.offset(), item_at(cell, i));
      }
    }
    start += cell_size;
  }
  return result;
}

Value permute_axes(Value array, std::span<const int64_t> sources) {
  const auto& from = array.as<Array>();
  Shape shape;
  Shape long_axes;
  for (const int64_t source : sources) {
    shape.push_back(from.shape()[source]);
    if (shape.back() != 1) long_axes.push_back(source);
  }
  if (from.count() == 0 || std::is_sorted(long_axes.begin(), long_axes.end())) {
    return Array::view(std::move(array), 0, std::move(shape));
  }

  // Rows of the result are copied a band at a time, which in a transpose reads whole cache lines.
  constexpr int64_t band = 8;
  const Shape from_strides = strides_of(from.shape());
  Shape extents;
  Shape strides;
  for (const int64_t axis : long_axes) {
    extents.push_back(from.shape()[axis]);
    strides.push_back(from_strides[axis]);
  }
  const int64_t length = extents.back();
  const int64_t step = strides.back();
  const int64_t rows = from.count() / length;
  extents.pop_back();
  Odometer row(extents, strides);
  Value result = Array::make(from.type(), std::move(shape));
  visit_item_type(from.type(), [&]<class T>(std::type_identity<T>) {
    const T* in = from.items<T>().data();
    T* out = result.as<Array>().mutable_items<T>().data();
    for (int64_t first = 0; first < rows; first += band) {
      const int64_t height = std::min(band, rows - first);
      int64_t starts[band];
      for (int64_t i = 0; i < height; ++i, row.advance()) starts[i] = row.offset();
      for (int64_t j = 0; j < length; ++j) {
        for (int64_t i = 0; i < height; ++i) out[(first + i) * length + j] = in[starts[i] + j * step];
      }
    }
  });
  return result;
}

Value move_axis(Value array, int64_t from, int64_t to) {
  if (from == to) return array;
  Shape sources(rank_of(array));
  std::iota(sources.begin(), sources.end(), 0);
  sources.erase(sources.begin() + from);
  sources.insert(sources.begin() + to, from);
  return permute_axes(std::move(array), sources);
}

}  // namespace xetal
