#pragma once

#include <optional>
#include <span>
#include <string>

#include "lang/values/array.h"

/// Taking values apart and putting them together. Whatever is not an array counts as a scalar.
/// Nothing here accepts a Deferred. Indices and axes count from 0.
namespace xetal {

namespace core {
enum class ItemHint : uint8_t;
}

inline std::span<const int64_t> shape_of(const Value& value) {
  if (!value.is(Kind::array)) return {};
  return value.as<Array>().shape();
}
inline int64_t rank_of(const Value& value) { return static_cast<int64_t>(shape_of(value).size()); }
inline int64_t tally_of(const Value& value) {
  return value.is(Kind::array) ? value.as<Array>().shape()[0] : 1;
}
inline int64_t count_of(const Value& value) { return value.is(Kind::array) ? value.as<Array>().count() : 1; }
inline std::span<const int64_t> cell_shape_of(const Value& value) {
  if (!value.is(Kind::array)) return {};
  return shape_of(value).subspan(1);
}

inline ItemType item_type_of(const Value& value) {
  switch (value.kind()) {
    case Kind::boolean: return ItemType::boolean;
    case Kind::integer: return ItemType::integer;
    case Kind::real: return ItemType::real;
    case Kind::character: return ItemType::character;
    case Kind::array: return value.as<Array>().type();
    default: return ItemType::general;
  }
}

/// The type for a result without items.
ItemType item_type_for(core::ItemHint hint, ItemType if_unknown = ItemType::integer);

/// The least type that holds both: Bool, then Int, then Float; any other mixture is general.
ItemType common_type(ItemType left, ItemType right);

bool same_shape(std::span<const int64_t> left, std::span<const int64_t> right);
Shape join_shapes(std::span<const int64_t> front, std::span<const int64_t> back);
/// The extents as messages show them: `2 3`.
std::string shape_text(std::span<const int64_t> shape);
/// Raises `shape-mismatch` with both shapes.
[[noreturn]] void fail_shapes_differ(std::span<const int64_t> left, std::span<const int64_t> right);

/// An item by its row-major index. A scalar is every item of itself.
inline Value item_at(const Value& value, int64_t index) {
  return value.is(Kind::array) ? value.as<Array>().item(index) : value;
}
/// One of the sub-arrays that the last `rank` axes make, by its row-major index.
Value subarray_at(const Value& value, int64_t rank, int64_t index);
/// A major cell. A scalar is its own one cell.
Value cell_at(const Value& value, int64_t index);

/// An array as it is, or a scalar as a vector of one item.
Value as_array(Value value);
/// The same items under another shape, which is empty for a scalar.
Value with_shape(Value value, Shape shape);
/// The array stored as `type`, which is a `common_type` of its own unless the array has no items.
Value with_item_type(Value array, ItemType type);
/// An array of copies of a scalar, or that scalar if the shape is empty.
Value filled(Shape shape, const Value& scalar);
Value integer_vector(std::span<const int64_t> items);

/// Writes a scalar into an array whose type can hold it.
void store_item(Array& array, int64_t index, const Value& scalar);
/// Writes a scalar `count` times from `index` on.
void store_copies(Array& array, int64_t index, int64_t count, const Value& scalar);
/// Writes all the items of `source` from `index` on, into an array whose type can hold them.
void store_items(Array& array, int64_t index, const Value& source);

/// An array of these scalars, in their common type; the one scalar if the shape is empty.
Value array_of_items(std::span<const Value> items, Shape shape, ItemType if_empty = ItemType::integer);
/// One or more cells of one shape, stacked under the axes of `frame`. Raises `shape-mismatch`.
Value array_of_cells(std::span<const Value> cells, std::span<const int64_t> frame);
/// Stacks values under the axes of `frame` as `m_ix` does, padding them to one shape.
Value assemble(std::span<const Value> cells, std::span<const int64_t> frame,
               ItemType if_empty = ItemType::integer);

/// Axis i of the result is axis `sources[i]` of the array.
Value permute_axes(Value array, std::span<const int64_t> sources);
/// Moves one axis to another place, the rest keeping their order.
Value move_axis(Value array, int64_t from, int64_t to);

}  // namespace xetal
