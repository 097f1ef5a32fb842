#include "lang/primitives/radix.h"

#include <algorithm>
#include <limits>

#include "lang/diagnostics/diagnostic.h"
#include "lang/values/cells.h"
#include "lang/values/convert.h"

namespace xetal::primitives {
namespace {

/// Takes the last digit off `rest`, by floored division.
int64_t take_digit(int64_t& rest, int64_t radix) {
  if (radix == 0) return std::exchange(rest, 0);
  if (radix == -1 && rest == std::numeric_limits<int64_t>::min())
    fail("integer-overflow", "integer overflow");
  const int64_t remainder = rest % radix;
  const bool rounds_down = remainder != 0 && (remainder < 0) != (radix < 0);
  rest = rest / radix - (rounds_down ? 1 : 0);
  return rounds_down ? remainder + radix : remainder;
}

void add_digit(double& number, double radix, double digit) { number = number * radix + digit; }
void add_digit(int64_t& number, int64_t radix, int64_t digit) {
  if (__builtin_mul_overflow(number, radix, &number) || __builtin_add_overflow(number, digit, &number)) {
    fail("integer-overflow", "integer overflow (use a Float, e.g. 2.0)");
  }
}

template <class T>
Value decode_as(ItemType type, const Value& radixes, const Value& digits) {
  const Numbers<T> radix_list(radixes);
  const Numbers<T> digit_list(digits);
  Value result = Array::make(type, {rank_of(digits) == 2 ? shape_of(digits)[1] : 1});
  const auto numbers = result.as<Array>().mutable_items<T>();
  std::fill(numbers.begin(), numbers.end(), T{0});
  for (int64_t row = 0, i = 0; i < digit_list.size(); ++row) {
    const T radix = radix_list[rank_of(radixes) == 0 ? 0 : row];
    for (T& number : numbers) add_digit(number, radix, digit_list[i++]);
  }
  return rank_of(digits) == 2 ? result : item_at(result, 0);
}

}  // namespace

Value encode(const Value& radixes, const Value& numbers) {
  for (const Value* side : {&radixes, &numbers}) {
    if (rank_of(*side) > 1) {
      fail("rank", "e_ncode needs a scalar or a vector, got shape " + shape_text(shape_of(*side)));
    }
  }
  const Integers radix_list(radixes);
  const Integers number_list(numbers);
  const int64_t columns = number_list.size();
  Value result = Array::make(ItemType::integer, {radix_list.size(), columns});
  const auto digits = result.as<Array>().mutable_items<int64_t>();
  for (int64_t column = 0; column < columns; ++column) {
    int64_t rest = number_list[column];
    for (int64_t row = radix_list.size(); row-- > 0;)
      digits[row * columns + column] = take_digit(rest, radix_list[row]);
  }
  return with_shape(std::move(result), join_shapes(shape_of(radixes), shape_of(numbers)));
}

Value decode(const Value& radixes, const Value& digits) {
  if (rank_of(radixes) > 1) {
    fail("rank",
         "d_ecode needs a scalar or a vector as its radix, got shape " + shape_text(shape_of(radixes)));
  }
  if (rank_of(digits) > 2) {
    fail("rank", "d_ecode needs a vector or a matrix of digits, got shape " + shape_text(shape_of(digits)));
  }
  if (rank_of(radixes) == 1 && count_of(radixes) != tally_of(digits)) {
    fail("length-mismatch", std::to_string(count_of(radixes)) + " radix values for " +
                                std::to_string(tally_of(digits)) + " digits");
  }
  // The type of an array without items is only a guess, so it decides only when both sides are such.
  const bool has_items = count_of(radixes) > 0 || count_of(digits) > 0;
  const auto is_real = [&](const Value& side) {
    return item_type_of(side) == ItemType::real && (count_of(side) > 0 || !has_items);
  };
  if (is_real(radixes) || is_real(digits)) return decode_as<double>(ItemType::real, radixes, digits);
  return decode_as<int64_t>(ItemType::integer, radixes, digits);
}

}  // namespace xetal::primitives
