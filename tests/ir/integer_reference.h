#pragma once

#include <algorithm>
#include <bit>
#include <optional>

#include "ir/xir/scalar_op.h"

namespace xetal::testing_support {

inline constexpr int64_t least_int = xir::Interval{}.low;
inline constexpr int64_t greatest_int = xir::Interval{}.high;

inline std::optional<int64_t> if_it_fits(__int128 n) {
  return n < least_int || n > greatest_int ? std::nullopt : std::optional(static_cast<int64_t>(n));
}

inline std::optional<int64_t> reference_power(int64_t base, int64_t exponent) {
  if (exponent < 0 || exponent >= int64_t{1} << 32) return std::nullopt;
  std::optional<int64_t> power = 1;
  for (int64_t n = std::min(exponent, 64 + exponent % 2); n > 0 && power; --n) {
    power = if_it_fits(static_cast<__int128>(*power) * base);
  }
  return power;
}

/// The language's result of an op on Ints or Bools, or nothing where it raises. A unary op ignores y.
inline std::optional<int64_t> reference_result(xir::ScalarOp op, __int128 x, __int128 y) {
  using enum xir::ScalarOp;
  switch (op) {
    case add: return if_it_fits(x + y);
    case sub: return if_it_fits(x - y);
    case mul: return if_it_fits(x * y);
    case pow: return reference_power(x, y);
    case min: return std::min(x, y);
    case max: return std::max(x, y);
    case neg: return if_it_fits(-x);
    case abs: return if_it_fits(x < 0 ? -x : x);
    case idiv:
    case mod: {
      if (y == 0 || !if_it_fits(x / y)) return std::nullopt;
      const __int128 remainder = (x % y + y) % y;
      return op == mod ? remainder : (x - remainder) / y;
    }
    case eq:
    case same: return x == y;
    case ne: return x != y;
    case lt: return x < y;
    case le: return x <= y;
    case gt: return x > y;
    case ge: return x >= y;
    case logical_and: return x && y;
    case logical_or: return x || y;
    case logical_not: return !x;
    case to_real: return std::bit_cast<int64_t>(static_cast<double>(x));
    case to_integer:
    case to_boolean: return x == 0 || x == 1 ? if_it_fits(x) : std::nullopt;
    default: return std::nullopt;
  }
}

inline constexpr xir::ScalarOp all_scalar_ops[] = {
#define XETAL_SCALAR_OP(name, ...) xir::ScalarOp::name,
#include "ir/xir/scalar_ops.def"
#undef XETAL_SCALAR_OP
};

}  // namespace xetal::testing_support
