#include <algorithm>
#include <limits>

#include "lang/diagnostics/diagnostic.h"
#include "lang/primitives/structure.h"
#include "lang/values/cells.h"
#include "lang/values/convert.h"

namespace xetal::primitives {
namespace {

bool is_position(int64_t position, int64_t tally) { return position >= 1 && position <= tally; }

void check_position(int64_t position, int64_t tally) {
  if (is_position(position, tally)) return;
  fail("index", "index " + std::to_string(position) + " is outside 1.." + std::to_string(tally));
}

/// A progression leaves a range only once, so bisection finds the first position outside it.
void check_positions(Progression positions, int64_t count, int64_t tally) {
  if (count == 0) return;
  check_position(positions.first, tally);
  int64_t inside = 0;
  int64_t outside = count;
  while (outside - inside > 1) {
    const int64_t middle = inside + (outside - inside) / 2;
    (is_position(positions.at(middle), tally) ? inside : outside) = middle;
  }
  if (outside < count) check_position(positions.at(outside), tally);
}

/// Calls `visitor` with the items as a span of whole numbers, without widening a mask.
template <class Visitor>
Value visit_whole_numbers(const Value& value, Visitor&& visitor) {
  if (value.is(Kind::array) && item_type_of(value) == ItemType::boolean) {
    return visitor(value.as<Array>().items<uint8_t>());
  }
  return visitor(Integers(value).span());
}

/// The rules that the counts of `r_eplicate` and the keys of `p_artition` share.
template <class T>
void check_one_per_cell(const Value& left, std::span<const T> items, int64_t tally, const char* noun) {
  for (const int64_t item : items) {
    if (item < 0) fail("domain", std::string("a ") + noun + " cannot be " + std::to_string(item));
  }
  if (rank_of(left) == 1 && count_of(left) != tally) {
    fail("length-mismatch",
         std::to_string(count_of(left)) + " " + noun + "s for " + std::to_string(tally) + " cells");
  }
  if (rank_of(left) > 1) {
    fail("rank",
         std::string(noun) + "s must be a scalar or a vector, got shape " + shape_text(shape_of(left)));
  }
}

template <class T>
T* copy_cell(const T* cell, int64_t size, T* out) {
  if (size != 1) return std::copy_n(cell, size, out);
  *out = *cell;
  return out + 1;
}

template <class Count>
Value replicate_cells(std::span<const Count> counts, bool is_one_for_all, const Array& data) {
  Shape shape = data.shape();
  const int64_t tally = std::exchange(shape[0], 0);
  bool overflows = false;
  for (const int64_t count : counts) overflows |= __builtin_add_overflow(shape[0], count, &shape[0]);
  if (is_one_for_all) overflows = __builtin_mul_overflow(shape[0], tally, &shape[0]);
  if (overflows) check_item_count(std::numeric_limits<int64_t>::max());

  Value result = Array::make(data.type(), std::move(shape));
  if (count_of(result) == 0) return result;
  const int64_t size = data.count() / tally;
  visit_item_type(data.type(), [&]<class T>(std::type_identity<T>) {
    const T* cell = data.items<T>().data();
    T* out = result.as<Array>().mutable_items<T>().data();
    for (int64_t i = 0; i < tally; ++i, cell += size) {
      for (int64_t copies = counts[is_one_for_all ? 0 : i]; copies > 0; --copies)
        out = copy_cell(cell, size, out);
    }
  });
  return result;
}

}  // namespace

Value select(const Value& positions, Value data) {
  const int64_t tally = tally_of(data);
  if (!positions.is(Kind::array)) {
    const int64_t position = to_integer(positions);
    check_position(position, tally);
    return cell_at(data, position - 1);
  }
  data = as_array(std::move(data));
  const auto& source = data.as<Array>();
  if (const auto steps = positions.as<Array>().progression()) {
    const int64_t count = count_of(positions);
    check_positions(*steps, count, tally);
    if (const auto items = source.progression()) {
      const int64_t step = Progression{0, items->step}.at(steps->step);
      return Array::make_progression({count > 0 ? items->at(steps->first - 1) : 0, step}, count);
    }
  }
  check_item_count(source.count());
  const Integers list(positions);
  for (const int64_t position : list) check_position(position, tally);

  Value result = Array::make(source.type(), join_shapes(shape_of(positions), cell_shape_of(data)));
  if (count_of(result) == 0) return result;
  if (const auto items = source.progression()) {
    std::transform(list.begin(), list.end(), result.as<Array>().mutable_items<int64_t>().begin(),
                   [&](int64_t position) { return items->at(position - 1); });
    return result;
  }
  const int64_t size = source.count() / tally;
  visit_item_type(source.type(), [&]<class T>(std::type_identity<T>) {
    const T* in = source.items<T>().data();
    T* out = result.as<Array>().mutable_items<T>().data();
    for (const int64_t position : list) out = copy_cell(in + (position - 1) * size, size, out);
  });
  return result;
}

Value amend(Value data, Value positions_and_cells) {
  if (!positions_and_cells.is(Kind::tuple) || positions_and_cells.as<Tuple>().parts.size() != 2) {
    fail("domain", "a_mend needs a pair (positions, values), got " + describe(positions_and_cells));
  }
  const Value places = positions_and_cells.as<Tuple>().parts[0];
  const Integers positions(places);
  Value cells = positions_and_cells.as<Tuple>().parts[1];
  positions_and_cells = Value();
  data = as_array(std::move(data));

  const bool is_one_cell = same_shape(shape_of(cells), cell_shape_of(data));
  if (!is_one_cell) {
    const int64_t count = positions.size();
    const Shape expected = join_shapes({&count, 1}, cell_shape_of(data));
    if (!same_shape(shape_of(cells), expected)) fail_shapes_differ(expected, shape_of(cells));
  }
  for (const int64_t position : positions) check_position(position, tally_of(data));
  if (positions.size() == 0 || count_of(data) == 0) return data;

  const ItemType type = common_type(item_type_of(data), item_type_of(cells));
  data = with_item_type(std::move(data), type);
  if (!cells.is(Kind::array)) {
    data = Array::writable(std::move(data));
    for (const int64_t position : positions) store_item(data.as<Array>(), position - 1, cells);
    return data;
  }
  // A row that is a view of the data would otherwise force a copy of all of the data.
  if (cells.as<Array>().shares_items_with(data.as<Array>())) cells = Array::writable(std::move(cells));
  cells = with_item_type(std::move(cells), type);
  data = Array::writable(std::move(data));
  const int64_t size = count_of(data) / tally_of(data);
  visit_item_type(type, [&]<class T>(std::type_identity<T>) {
    const T* cell = cells.as<Array>().items<T>().data();
    T* out = data.as<Array>().mutable_items<T>().data();
    for (const int64_t position : positions) {
      copy_cell(cell, size, out + (position - 1) * size);
      if (!is_one_cell) cell += size;
    }
  });
  return data;
}

Value replicate(const Value& counts, Value data) {
  data = as_array(std::move(data));
  return visit_whole_numbers(counts, [&](auto items) {
    check_one_per_cell(counts, items, tally_of(data), "count");
    return replicate_cells(items, rank_of(counts) == 0, data.as<Array>());
  });
}

Value partition(const Value& keys, Value data) {
  data = as_array(std::move(data));
  const Integers list(keys);
  const int64_t tally = tally_of(data);
  check_one_per_cell(keys, list.span(), tally, "key");

  std::vector<Value> pieces;
  if (rank_of(keys) == 0) {
    if (list[0] > 0 && tally > 0) pieces.push_back(Value::make<Box>(data));
  } else {
    for (int64_t begin = 0, end = 1; begin < tally; begin = end++) {
      if (list[begin] == 0) continue;
      while (end < tally && list[end] != 0 && list[end] <= list[end - 1]) ++end;
      Shape shape = data.as<Array>().shape();
      shape[0] = end - begin;
      pieces.push_back(
          Value::make<Box>(Array::view(data, begin * (count_of(data) / tally), std::move(shape))));
    }
  }
  return array_of_items(pieces, {std::ssize(pieces)}, ItemType::general);
}

Value where(const Value& mask) {
  if (rank_of(mask) > 1) {
    fail("rank", "w_here needs a vector (nested arrays come later), got shape " + shape_text(shape_of(mask)));
  }
  return visit_whole_numbers(mask, [](auto items) {
    int64_t count = 0;
    for (const int64_t item : items) count += item == 0 || item == 1 ? item : to_truth(Value::integer(item));
    Value result = Array::make(ItemType::integer, {count});
    int64_t* out = result.as<Array>().mutable_items<int64_t>().data();
    for (int64_t i = 0, found = 0; found < count; found += items[i++]) out[found] = i + 1;
    return result;
  });
}

}  // namespace xetal::primitives
