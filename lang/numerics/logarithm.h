#pragma once

#include "lang/numerics/exponential.h"

/// log, log1p and pow. A positive x is 2^k c (1 + r), where 1 / c comes from a table and has so few bits that
/// r is exact.
namespace xetal::numerics::generic {

template <class Real>
struct Binade {
  IntFor<Real> exponent;
  Real fraction;      ///< From about 0.706 to twice that.
  IntFor<Real> cell;  ///< Which of 256 holds the fraction. One of them is centred on 1.
};

template <class Real>
Binade<Real> find_binade(Real x) {
  constexpr int64_t lowest = std::bit_cast<int64_t>(181.0 / 256) - (int64_t{1} << 43);
  const auto raised = bits_of(x * 0x1p52) - (int64_t{52} << 52);
  const auto bits = select(x < least_normal, raised, bits_of(x));
  const auto offset = bits - lowest;
  const auto exponent = offset >> 52;
  return {exponent, from_bits(bits - (exponent << 52)), (offset >> 44) & 255};
}

template <class Real>
struct LogArgument {
  Pair<Real> start;  ///< log (2^k c)
  Real r;
  Real inverse;  ///< 1 / c
};

template <class Real>
LogArgument<Real> reduce_for_log(Binade<Real> x, Products products) {
  const auto head = lookup(tables::log_heads, x.cell);
  const Real tail = lookup(tables::log_tails, x.cell);
  const Real inverse = from_bits(((head & 511) << 44) + std::bit_cast<int64_t>(0.5));
  const Pair<Real> ratio = exact_product(x.fraction, inverse, products);
  const Real k = small_to_real(x.exponent);
  return {{k * tables::log_two.high + from_bits(head & ~511), k * tables::log_two.low + tail},
          (ratio.high - 1.0) + ratio.low,
          inverse};
}

/// start + log1p r
template <class Real>
Real sum_log(Pair<Real> start, Real r) {
  const Pair<Real> line = ordered_sum(start.high, r);
  return line.high + ((line.low + start.low) + r * r * polynomial(r, tables::log_series));
}

template <class Real>
auto is_positive_and_finite(Real x) {
  return below_unsigned(bits_of(x) - 1, std::bit_cast<int64_t>(infinity) - 1);
}

/// `usual`, unless x is outside the logarithm's finite domain.
template <class Real>
Real with_special_logs(Real usual, Real x) {
  when(!is_positive_and_finite(x), usual,
       [&] { return select(x == 0.0, Real(-infinity), select(x < 0.0, Real(not_a_number), x)); });
  return usual;
}

template <class Real>
Real log(Real x, Products products) {
  const LogArgument<Real> argument = reduce_for_log(find_binade(x), products);
  return with_special_logs(sum_log(argument.start, argument.r), x);
}

template <class Real>
Real log1p(Real x, Products products) {
  const Pair<Real> sum = exact_sum<Real>(1.0, x);
  const Binade<Real> binade = find_binade(sum.high);
  const LogArgument<Real> argument = reduce_for_log(binade, products);
  const Real lost = sum.low * power_of_two(0 - min(binade.exponent, 200)) * argument.inverse;
  const Pair<Real> r = ordered_sum(argument.r, lost);
  const Real result = sum_log<Real>({argument.start.high, argument.start.low + r.low}, r.high);
  return with_special_logs(select(x == 0.0, x, result), sum.high);
}

/// To about 70 bits, as `pow` magnifies the error up to 745 times.
template <class Real>
Pair<Real> precise_log(Real x, Products products) {
  const LogArgument<Real> argument = reduce_for_log(find_binade(x), products);
  const Real r = argument.r;
  const Pair<Real> line = ordered_sum(argument.start.high, r);
  const Pair<Real> parabola = add(line, exact_product(r, -0.5 * r, products));
  const Real rest = r * r * r * polynomial(r, tables::pow_series);
  return ordered_sum(parabola.high, (parabola.low + argument.start.low) + rest);
}

/// C's rules for a base that is negative, zero or infinite, and for NaNs. `usual` is |x|^y for a finite x.
template <class Real>
Real special_power(Real x, Real y, Real usual) {
  const auto vanishes = (x == 0.0 && y > 0.0) || (x != 0.0 && y < 0.0);
  const auto finite = is_positive_and_finite(abs(x));
  const Real magnitude = select(finite, usual, select(vanishes, Real(0.0), Real(infinity)));
  const auto whole = floor(y) == y;
  const auto odd = whole && floor(0.5 * y) != 0.5 * y;
  const Real power = select(odd, times_sign_of(magnitude, x), magnitude);
  const auto undefined = is_nan(x) || is_nan(y) || (x < 0.0 && finite && !whole);
  return select(x == 1.0 || y == 0.0, Real(1.0), select(undefined, Real(not_a_number), power));
}

template <class Real>
Real general_power(Real x, Real y, Products products) {
  // Beyond these exponents every base but 1 is out of range anyway.
  const Pair<Real> logarithm = multiply(precise_log(abs(x), products), clamped(y, -0x1p70, 0x1p70), products);
  Real result = rounded_exp(scaled_exp_of_pair(logarithm), logarithm.high);
  when(!is_positive_and_finite(x) || is_nan(y), result, [&] { return special_power(x, y, result); });
  return result;
}

/// The common exponents have short cuts. They are part of the definition, so a kernel whose exponent is a
/// constant keeps only one of them and still has the evaluator's bits.
template <class Real>
Real pow(Real x, Real y, Products products) {
  Real result = x * x;
  when(y == -1.0, result, [&] { return 1.0 / x; });
  const auto is_root = y == 0.5 && x >= 0.0;
  when(is_root, result, [&] { return sqrt(abs(x)); });
  const auto is_cube = y == 3.0 && abs(x) < 0x1p300 && (abs(x) > 0x1p-300 || x == 0.0);
  when(y == 3.0, result,
       [&] { return times_sign_of(rounded(multiply(exact_product(x, x, products), abs(x), products)), x); });
  when(!(y == 2.0 || y == -1.0 || is_root || is_cube), result, [&] { return general_power(x, y, products); });
  return result;
}

}  // namespace xetal::numerics::generic
