#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "lang/builtins/builtin.h"
#include "lang/numerics/elementary.h"

/// What each two-argument scalar function does to one pair of items. The loops over arrays and the machine's
/// fast paths both come from here.
namespace xetal::scalar {

constexpr bool gives_truth(Builtin builtin) {
  switch (builtin) {
    case Builtin::equal:
    case Builtin::not_equal:
    case Builtin::less:
    case Builtin::greater:
    case Builtin::less_equal:
    case Builtin::greater_equal:
    case Builtin::near:
    case Builtin::logical_and:
    case Builtin::logical_or:
    case Builtin::logical_not: return true;
    default: return false;
  }
}

template <Builtin B, class T>
using Result = std::conditional_t<gives_truth(B), uint8_t, T>;

inline bool power(int64_t base, int64_t exponent, int64_t& result) {
  if (exponent < 0 || exponent > std::numeric_limits<uint32_t>::max()) return false;
  result = 1;
  while (true) {
    if ((exponent & 1) != 0 && __builtin_mul_overflow(result, base, &result)) return false;
    exponent >>= 1;
    if (exponent == 0) return true;
    if (__builtin_mul_overflow(base, base, &base)) return false;
  }
}

inline bool power(double base, double exponent, double& result) {
  if (base < 0 && !(std::isfinite(exponent) && exponent == std::floor(exponent))) return false;
  result = numerics::pow(base, exponent);
  return true;
}

/// Division that rounds towards minus infinity.
template <Builtin B>
bool divide_floored(int64_t left, int64_t right, int64_t& result) {
  if (right == 0 || (right == -1 && left == std::numeric_limits<int64_t>::min())) return false;
  const int64_t remainder = left % right;
  const bool rounded_up = remainder != 0 && (remainder < 0) != (right < 0);
  result = B == Builtin::div ? left / right - (rounded_up ? 1 : 0) : remainder + (rounded_up ? right : 0);
  return true;
}

template <Builtin B, class T>
bool holds(T left, T right) {
  if constexpr (B == Builtin::equal) return left == right;
  if constexpr (B == Builtin::not_equal) return left != right;
  if constexpr (B == Builtin::less) return left < right;
  if constexpr (B == Builtin::greater) return left > right;
  if constexpr (B == Builtin::less_equal) return left <= right;
  if constexpr (B == Builtin::greater_equal) return left >= right;
  if constexpr (B == Builtin::logical_and) return left & right;
  if constexpr (B == Builtin::logical_or) return left | right;
  if constexpr (B == Builtin::near) {
    return std::fabs(left - right) <= 1e-14 * std::fmax(std::fabs(left), std::fabs(right));
  }
}

/// Returns false, with `result` unspecified, if the function fails on this pair.
template <Builtin B, class T>
bool compute(T left, T right, Result<B, T>& result) {
  constexpr bool is_whole = std::is_integral_v<T>;
  if constexpr (gives_truth(B)) {
    result = holds<B>(left, right);
  } else if constexpr (B == Builtin::add) {
    if constexpr (is_whole) return !__builtin_add_overflow(left, right, &result);
    result = left + right;
  } else if constexpr (B == Builtin::subtract) {
    if constexpr (is_whole) return !__builtin_sub_overflow(left, right, &result);
    result = left - right;
  } else if constexpr (B == Builtin::multiply) {
    if constexpr (is_whole) return !__builtin_mul_overflow(left, right, &result);
    result = left * right;
  } else if constexpr (B == Builtin::divide) {
    if (right == 0) return false;
    result = left / right;
  } else if constexpr (B == Builtin::div || B == Builtin::mod) {
    return divide_floored<B>(left, right, result);
  } else if constexpr (B == Builtin::pow) {
    return power(left, right, result);
  } else if constexpr (B == Builtin::max) {
    result = left >= right ? left : right;
  } else {
    static_assert(B == Builtin::min);
    result = left <= right ? left : right;
  }
  return true;
}

}  // namespace xetal::scalar
