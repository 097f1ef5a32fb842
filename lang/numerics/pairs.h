#pragma once

#include <limits>
#include <utility>

#include "lang/numerics/host.h"

/// What the definitions are built from: exact sums and products, polynomials, and a Float's fields.
namespace xetal::numerics::generic {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double least_normal = std::numeric_limits<double>::min();
inline constexpr int64_t sign_bit = std::numeric_limits<int64_t>::min();

template <class Real>
using IntFor = decltype(bits_of(std::declval<Real>()));

/// The unevaluated sum high + low, where low is much the smaller.
template <class Real>
struct Pair {
  Real high;
  Real low;
};

/// How to find a product's rounding error. The two agree unless the product is below 2^-969 or a factor is
/// above 2^996, and no result may depend on an error found there.
enum class Products : bool { split, fused };

template <class Real>
Real rounded(Pair<Real> x) {
  return x.high + x.low;
}

/// Exact if a is at least as large as b, or is a multiple of b's last place (Dekker).
template <class Real>
Pair<Real> ordered_sum(Real a, Real b) {
  const Real sum = a + b;
  return {sum, (a - sum) + b};
}

/// Exact in either order (Knuth).
template <class Real>
Pair<Real> exact_sum(Real a, Real b) {
  const Real sum = a + b;
  const Real b_kept = sum - a;
  return {sum, (a - (sum - b_kept)) + (b - b_kept)};
}

/// The same number, with `low` within half a last place of `high`.
template <class Real>
Pair<Real> normalised(Pair<Real> x) {
  return ordered_sum(x.high, x.low);
}

/// Two halves of 26 bits (Veltkamp).
template <class Real>
Pair<Real> halves(Real x) {
  const Real spread = x * (0x1p27 + 1);
  const Real high = spread - (spread - x);
  return {high, x - high};
}

template <class Real>
Pair<Real> exact_product(Real a, auto b, Products products) {
  const Real product = a * b;
  if (products == Products::fused) return {product, fma(a, b, -product)};
  const auto x = halves(a);
  const auto y = halves(b);
  return {product, (((x.high * y.high - product) + x.high * y.low) + x.low * y.high) + x.low * y.low};
}

/// The high parts must suit `ordered_sum`.
template <class Real>
Pair<Real> add(Pair<Real> a, Pair<Real> b) {
  const Pair<Real> sum = ordered_sum(a.high, b.high);
  return {sum.high, sum.low + (a.low + b.low)};
}

template <class Real>
Pair<Real> multiply(Pair<Real> a, Real b, Products products) {
  const Pair<Real> product = exact_product(a.high, b, products);
  return {product.high, product.low + a.low * b};
}

/// Leaves out the product of the low parts.
template <class Real, class Factor>
Pair<Real> multiply(Pair<Real> a, Pair<Factor> b, Products products) {
  const Pair<Real> product = exact_product(a.high, b.high, products);
  return {product.high, product.low + (a.high * b.low + a.low * b.high)};
}

/// With one division. The divisor must be nearly normalised.
template <class Real>
Pair<Real> divide(Pair<Real> a, Pair<Real> b, Products products) {
  const Real inverse = 1.0 / b.high;
  const Real quotient = a.high * inverse;
  const Pair<Real> back = multiply(b, quotient, products);
  return {quotient, ((a.high - back.high) + (a.low - back.low)) * inverse};
}

/// The polynomial with coefficients at(0) to at(count - 1), by a given a * b + c. The higher terms of a long
/// one run as two chains, which halves the wait; the first two, which decide the rounding, as one.
template <class Real>
Real evaluate(Real x, int count, const auto& at, const auto& multiply_add) {
  const auto chain = [&](Real step, int first, int stride) {
    int i = first + (count - 1 - first) / stride * stride;
    Real sum = at(i);
    while ((i -= stride) >= first) sum = multiply_add(sum, step, at(i));
    return sum;
  };
  if (count < 6) return chain(x, 0, 1);
  const Real square = x * x;
  const Real even = chain(square, 2, 2);
  const Real higher = multiply_add(chain(square, 3, 2), x, even);
  return multiply_add(multiply_add(higher, x, at(1)), x, at(0));
}

template <class Real>
Real polynomial(Real x, int count, const auto& at) {
  return evaluate(x, count, at, [](Real a, Real b, Real c) { return a * b + c; });
}

template <class Real, size_t count>
Real polynomial(Real x, const double (&coefficients)[count]) {
  return polynomial(x, count, [&](int i) { return coefficients[i]; });
}

/// Adding this rounds a Float below 2^51 to a whole number, and leaves that in the low bits of the sum.
inline constexpr double shifter = 0x1.8p52;

template <class Real>
struct Whole {
  Real real;
  IntFor<Real> integer;
};

/// Reads a sum with `shifter`.
template <class Real>
Whole<Real> unshifted(Real sum) {
  return {sum - shifter, bits_of(sum) - std::bit_cast<int64_t>(shifter)};
}

template <class Real>
Whole<Real> nearest_whole(Real x) {
  return unshifted(x + shifter);
}

/// For n below 2^51 in magnitude.
auto small_to_real(auto n) { return from_bits(n + std::bit_cast<int64_t>(shifter)) - shifter; }

/// For n from -1022 to 1023.
auto power_of_two(auto n) { return from_bits((n + 1023) << 52); }

auto is_nan(auto x) { return !(abs(x) <= infinity); }

/// Keeps a NaN.
template <class Real>
Real at_most(Real x, double limit) {
  return select(x > limit, Real(limit), x);
}

template <class Real>
Real clamped(Real x, double low, double high) {
  return at_most(select(x < low, Real(low), x), high);
}

/// y, negated if x has its sign bit set.
template <class Real>
Real times_sign_of(Real y, Real x) {
  return from_bits(bits_of(y) ^ (bits_of(x) & sign_bit));
}

/// A number in [base, 2 base), for a power of two, from one word that has 12 more bits in place of the sign
/// and exponent. In vectors this is much cheaper than a second lookup.
template <class Int>
auto unpack(Int word, double base) {
  const double small = base * 0x1p-12;
  return Pair{from_bits(shift_right_unsigned(word, 12) | std::bit_cast<int64_t>(base)),
              from_bits((word & 0xfff) | std::bit_cast<int64_t>(small)) - (small + base * 0x1p-53)};
}

/// Entry j of a table of pairs.
auto lookup_pair(std::span<const double> table, auto j) {
  const auto first = j << 1;
  const auto high = lookup(table, first);
  return Pair{high, lookup(table, first + 1)};
}

/// fraction * 2^exponent
template <class Real>
struct Scaled {
  Pair<Real> fraction;
  IntFor<Real> exponent;
};

/// For a result that is a normal Float.
template <class Real>
Real rounded(Scaled<Real> x) {
  return rounded(x.fraction) * power_of_two(x.exponent);
}

/// x * scale * least_normal, for a positive x and a power of two. A subnormal result is rounded only once: in
/// units of the least normal Float, adding 1 puts the last place where it will be in the result.
template <class Real>
Real rounded_with_underflow(Pair<Real> x, Real scale) {
  const Pair<Real> units = {x.high * scale, x.low * scale};
  const Pair<Real> raised = ordered_sum<Real>(1.0, units.high);
  const Real subnormal = (raised.high + (raised.low + units.low)) - 1.0;
  return select(rounded(units) < 1.0, subnormal, rounded(units)) * least_normal;
}

/// For an exponent from -2044 to 0.
template <class Real>
Real rounded_with_underflow(Scaled<Real> x) {
  return rounded_with_underflow(x.fraction, power_of_two(x.exponent + 1022));
}

}  // namespace xetal::numerics::generic
