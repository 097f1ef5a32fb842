#include "ir/kir/fold.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "ir/kir/ops.h"

namespace xetal::kir {
namespace {

using Operands = std::array<int64_t, 3>;

uint64_t without_sign(int64_t bits, Scalar type) {
  return static_cast<uint64_t>(bits) & (~uint64_t{0} >> (64 - bit_width(type)));
}

std::optional<int64_t> fold_integer(Op op, Scalar type, int64_t a, int64_t b) {
  const int width = bit_width(type);
  const uint64_t x = without_sign(a, type);
  const uint64_t y = without_sign(b, type);
  const bool overflows = b == -1 && x == uint64_t{1} << (width - 1);
  if ((op == Op::div || op == Op::rem) && (b == 0 || overflows)) return std::nullopt;
  const bool shifts = op == Op::shift_left || op == Op::shift_right || op == Op::shift_right_unsigned;
  if (shifts && (b < 0 || b >= width)) return std::nullopt;
  switch (op) {
    case Op::add: return x + y;
    case Op::sub: return x - y;
    case Op::mul: return x * y;
    case Op::neg: return -x;
    case Op::abs: return a < 0 ? -x : x;
    case Op::div: return a / b;
    case Op::rem: return a % b;
    case Op::mul_high: return static_cast<int64_t>(static_cast<__int128>(a) * b >> width);
    case Op::mul_high_unsigned: return static_cast<int64_t>(static_cast<unsigned __int128>(x) * y >> width);
    case Op::min: return std::min(a, b);
    case Op::max: return std::max(a, b);
    case Op::shift_left: return x << b;
    case Op::shift_right: return a >> b;
    case Op::shift_right_unsigned: return x >> b;
    case Op::leading_zeros: return std::countl_zero(x) - (64 - width);
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::bit_xor: return a ^ b;
    case Op::bit_not: return ~a;
    case Op::eq: return a == b;
    case Op::ne: return a != b;
    case Op::lt: return a < b;
    case Op::le: return a <= b;
    case Op::lt_unsigned: return x < y;
    default: return std::nullopt;
  }
}

template <typename Real>
std::optional<int64_t> fold_real(Op op, Scalar type, const Operands& operands) {
  const auto real = [&](size_t i) { return static_cast<Real>(real_of_bits(operands[i], type)); };
  const auto bits = [&](Real result) { return bits_of_real(result, type); };
  const Real a = real(0);
  const Real b = real(1);
  switch (op) {
    case Op::add: return bits(a + b);
    case Op::sub: return bits(a - b);
    case Op::mul: return bits(a * b);
    case Op::div: return bits(a / b);
    case Op::neg: return bits(-a);
    case Op::abs: return bits(std::fabs(a));
    case Op::fma: return bits(std::fma(a, b, real(2)));
    case Op::sqrt: return bits(std::sqrt(a));
    case Op::floor: return bits(std::floor(a));
    case Op::ceil: return bits(std::ceil(a));
    case Op::round: return bits(std::nearbyint(a));
    case Op::eq: return a == b;
    case Op::ne: return a != b;
    case Op::lt: return a < b;
    case Op::le: return a <= b;
    default: return std::nullopt;
  }
}

std::optional<int64_t> fold_conversion(Op op, Scalar from, Scalar to, int64_t bits) {
  if (op == Op::bitcast) return bits;
  if (op == Op::zero_extend) return without_sign(bits, from);
  if (!is_real(from)) {
    // Going through a double would round twice.
    if (to == Scalar::f32) return bits_of_real(static_cast<float>(bits), to);
    return to == Scalar::f64 ? bits_of_real(static_cast<double>(bits), to) : bits;
  }
  const double number = real_of_bits(bits, from);
  if (is_real(to)) return bits_of_real(number, to);
  if (std::fabs(number) < std::ldexp(1.0, bit_width(to) - 1)) return static_cast<int64_t>(number);
  return std::nullopt;
}

std::optional<int64_t> fold_any(Op op, Scalar from, Scalar to, const Operands& operands) {
  if (op == Op::select) return operands[0] != 0 ? operands[1] : operands[2];
  if (info(op).rule == Rule::convert) return fold_conversion(op, from, to, operands[0]);
  if (from == Scalar::f64) return fold_real<double>(op, from, operands);
  if (from == Scalar::f32) return fold_real<float>(op, from, operands);
  return fold_integer(op, from, operands[0], operands[1]);
}

}  // namespace

std::optional<int64_t> fold(Op op, Scalar from, Scalar to, std::span<const int64_t> operands) {
  Operands padded = {};
  std::copy(operands.begin(), operands.end(), padded.begin());
  const std::optional<int64_t> bits = fold_any(op, from, to, padded);
  if (!bits) return std::nullopt;
  return canonical_bits(*bits, to);
}

}  // namespace xetal::kir
