#include "lang/primitives/scalar_loops.h"

#include <algorithm>

#include "lang/diagnostics/diagnostic.h"
#include "lang/primitives/scalar_items.h"
#include "lang/values/cells.h"

namespace xetal::scalar {
namespace {

template <Builtin B, class T>
Result<B, T> checked(T left, T right) {
  Result<B, T> result;
  if (!compute<B>(left, right, result)) [[unlikely]]
    fail_pair(B, scalar_of(right));
  return result;
}

template <Builtin B, class T>
void pair_loop(Side left_side, Side right_side, void* target, int64_t count) {
  const auto* left = static_cast<const T*>(left_side.items);
  const auto* right = static_cast<const T*>(right_side.items);
  auto* result = static_cast<Result<B, T>*>(target);
  if (left_side.repeats) {
    const T item = *left;
    for (int64_t i = 0; i < count; ++i) result[i] = checked<B>(item, right[i]);
  } else if (right_side.repeats) {
    const T item = *right;
    for (int64_t i = 0; i < count; ++i) result[i] = checked<B>(left[i], item);
  } else {
    for (int64_t i = 0; i < count; ++i) result[i] = checked<B>(left[i], right[i]);
  }
}

template <Builtin B, class T>
void fold_loop(const void* source, int64_t count, void* result) {
  const auto* items = static_cast<const T*>(source);
  T total = items[count - 1];
  for (int64_t i = count - 2; i >= 0; --i) total = checked<B>(items[i], total);
  *static_cast<T*>(result) = total;
}

template <Builtin B, class T>
void accumulate_loop(const void* source, int64_t count, void* target) {
  const auto* items = static_cast<const T*>(source);
  auto* result = static_cast<T*>(target);
  T total = result[0] = items[0];
  for (int64_t i = 1; i < count; ++i) total = result[i] = checked<B>(total, items[i]);
}

template <class T>
constexpr ItemType type_storing = std::is_same_v<T, uint8_t>   ? ItemType::boolean
                                  : std::is_same_v<T, int64_t> ? ItemType::integer
                                  : std::is_same_v<T, double>  ? ItemType::real
                                                               : ItemType::character;

template <Builtin B, class T>
constexpr Loops make_loops() {
  Loops loops{type_storing<T>, type_storing<Result<B, T>>, pair_loop<B, T>, nullptr, nullptr};
  if constexpr (std::is_same_v<T, Result<B, T>>) {
    loops.fold = fold_loop<B, T>;
    loops.accumulate = accumulate_loop<B, T>;
  }
  return loops;
}

template <Builtin B, class T>
constexpr Loops loops_of = make_loops<B, T>();

bool is_whole(ItemType type) { return type == ItemType::boolean || type == ItemType::integer; }
bool is_number(ItemType type) { return is_whole(type) || type == ItemType::real; }

template <Builtin B>
const Loops* on_reals(ItemType type) {
  return is_number(type) ? &loops_of<B, double> : nullptr;
}

template <Builtin B, class T>
const Loops* on_wholes(ItemType type) {
  return is_whole(type) ? &loops_of<B, T> : nullptr;
}

template <Builtin B>
const Loops* on_numbers(ItemType type) {
  return is_whole(type) ? &loops_of<B, int64_t> : on_reals<B>(type);
}

template <Builtin B>
const Loops* on_ordered(ItemType type) {
  return type == ItemType::character ? &loops_of<B, char32_t> : on_numbers<B>(type);
}

template <Builtin B>
const Loops* on_comparable(ItemType type) {
  return type == ItemType::boolean ? &loops_of<B, uint8_t> : on_ordered<B>(type);
}

}  // namespace

const Loops* find_loops(Builtin builtin, ItemType left, ItemType right) {
  const ItemType type = left == right ? left : common_type(left, right);
  switch (builtin) {
    case Builtin::add: return on_numbers<Builtin::add>(type);
    case Builtin::subtract: return on_numbers<Builtin::subtract>(type);
    case Builtin::multiply: return on_numbers<Builtin::multiply>(type);
    case Builtin::pow: return on_numbers<Builtin::pow>(type);
    case Builtin::max: return on_numbers<Builtin::max>(type);
    case Builtin::min: return on_numbers<Builtin::min>(type);
    case Builtin::divide: return on_reals<Builtin::divide>(type);
    case Builtin::near: return on_reals<Builtin::near>(type);
    case Builtin::div: return on_wholes<Builtin::div, int64_t>(type);
    case Builtin::mod: return on_wholes<Builtin::mod, int64_t>(type);
    case Builtin::logical_and: return on_wholes<Builtin::logical_and, uint8_t>(type);
    case Builtin::logical_or: return on_wholes<Builtin::logical_or, uint8_t>(type);
    case Builtin::equal: return on_comparable<Builtin::equal>(type);
    case Builtin::not_equal: return on_comparable<Builtin::not_equal>(type);
    case Builtin::less: return on_ordered<Builtin::less>(type);
    case Builtin::greater: return on_ordered<Builtin::greater>(type);
    case Builtin::less_equal: return on_ordered<Builtin::less_equal>(type);
    case Builtin::greater_equal: return on_ordered<Builtin::greater_equal>(type);
    default: return nullptr;
  }
}

bool is_all_truth(const Value& value) {
  const ItemType type = item_type_of(value);
  if (type != ItemType::integer) return type == ItemType::boolean;
  if (!value.is(Kind::array)) return static_cast<uint64_t>(value.as_integer()) <= 1;
  uint64_t bits = 0;
  for (const int64_t item : value.as<Array>().items<int64_t>()) bits |= static_cast<uint64_t>(item);
  return bits <= 1;
}

Value as_operand(Value array, ItemType operand) {
  const Array& source = array.as<Array>();
  if (source.type() == operand) return array;
  if (operand != ItemType::boolean) return with_item_type(std::move(array), operand);
  Value truths = Array::make(ItemType::boolean, source.shape());
  const std::span items = source.items<int64_t>();
  std::copy(items.begin(), items.end(), truths.as<Array>().mutable_items<uint8_t>().begin());
  return truths;
}

void fail_pair(Builtin builtin, const Value& right) {
  if (builtin == Builtin::pow) {
    if (right.is(Kind::real)) {
      fail("complex-result", "a negative base with a fractional exponent has no real result");
    }
    if (right.as_integer() < 0) {
      fail("negative-exponent", "an Int raised to a negative Int: use a Float base, e.g. 2.0 ^ n");
    }
    fail("integer-overflow", "integer overflow (use a Float, e.g. 2.0 ^ n)");
  }
  if (builtin == Builtin::divide || builtin == Builtin::div || builtin == Builtin::mod) {
    if (right.is(Kind::real) || right.as_integer() == 0) fail("division-by-zero", "division by zero");
    fail("integer-overflow", "integer overflow");
  }
  fail("integer-overflow", "integer overflow (use a Float, e.g. 2.0)");
}

}  // namespace xetal::scalar
