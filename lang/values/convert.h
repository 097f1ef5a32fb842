#pragma once

#include <span>
#include <string>
#include <string_view>

#include "lang/values/array.h"

/// Reading arguments as counts, truth values and text, with the errors of those that are not.
namespace xetal {

/// A scalar Int or Bool. Raises `not-a-scalar` or `not-an-integer`.
int64_t to_integer(const Value& value);
/// A scalar Int that is not negative. Also raises `domain`.
int64_t to_count(const Value& value);
/// A scalar of any number type. Raises `not-a-scalar` or `not-a-number`.
double to_real(const Value& value);
/// A Bool, or the Int 1 or 0. Raises `not-a-bool`.
bool to_truth(const Value& value);
/// Raises `not-unit` for anything but `@`.
void expect_unit(const Value& value);

/// The items of a scalar or an array as Ints (T = int64_t) or as Floats (T = double), converted if need be.
/// Raises `not-an-integer` or `not-a-number`.
template <class T>
class Numbers {
 public:
  explicit Numbers(const Value& value);
  Numbers(const Numbers&) = delete;
  Numbers& operator=(const Numbers&) = delete;

  [[nodiscard]] std::span<const T> span() const { return items_; }
  [[nodiscard]] const T* begin() const { return items_.data(); }
  [[nodiscard]] const T* end() const { return begin() + items_.size(); }
  [[nodiscard]] int64_t size() const { return static_cast<int64_t>(items_.size()); }
  T operator[](int64_t index) const { return items_[index]; }

 private:
  T scalar_{};
  Value array_;
  std::span<const T> items_;
};
using Integers = Numbers<int64_t>;
using Reals = Numbers<double>;

/// A Char vector. Bytes that are not UTF-8 become U+FFFD.
Value make_text(std::string_view utf8);
Value make_text(std::u32string_view characters);
/// The characters of a value of any rank, in row-major order, as UTF-8. Raises `domain` for other items.
std::string text_of(const Value& value);

/// A short rendering of any value, for a message.
std::string describe(const Value& value);

}  // namespace xetal
