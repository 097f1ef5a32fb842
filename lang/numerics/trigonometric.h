#pragma once

#include <iterator>
#include <numbers>
#include <tuple>

#include "lang/numerics/tables.h"

/// sin, cos and atan.
namespace xetal::numerics::generic {

/// quadrant * pi / 2 + rest, where only the quadrant's last two bits count.
template <class Real>
struct Angle {
  IntFor<Real> quadrant;
  Pair<Real> rest;
};

/// Payne and Hanek's reduction, for x from 2^36 up. Only 192 bits of 2 / pi matter: earlier ones add whole
/// turns, and later ones are too small, as no Float is within 2^-61 of a multiple of pi / 2.
template <class Real>
Angle<Real> reduce_huge_angle(Real x, Products products) {
  using Int = IntFor<Real>;
  const Int mantissa = (bits_of(x) & ((int64_t{1} << 52) - 1)) | (int64_t{1} << 52);
  const Int position = max(((bits_of(x) >> 52) & 2047) - 1013, 0);
  const auto word = [&](int n) { return lookup(tables::two_over_pi, (position >> 6) + n); };
  const Int words[] = {word(0), word(1), word(2), word(3)};
  const auto window = [&](int n) {
    const Int shift = position & 63;
    return (words[n] << shift) | shift_right_unsigned(shift_right_unsigned(words[n + 1], 1), 63 - shift);
  };

  // The fraction of a turn, in 128 bits.
  const Int carried = multiply_high_unsigned(mantissa, window(2));
  const Int lower = mantissa * window(1) + carried;
  const Int carry = select(below_unsigned(lower, carried), Int(1), Int(0));
  const Int upper = mantissa * window(0) + multiply_high_unsigned(mantissa, window(1)) + carry;

  const Int quadrant = (upper + (int64_t{1} << 61)) >> 62;
  const Int rest = upper - (quadrant << 62);
  const Real first = small_to_real(rest >> 11) * 0x1p-51;
  const Real second = small_to_real(((rest & 0x7ff) << 40) | shift_right_unsigned(lower, 24)) * 0x1p-102;
  const Pair<Real> sum = ordered_sum(first, second);
  const Pair<Real> fraction = ordered_sum(sum.high, sum.low + small_to_real(lower & 0xff'ffff) * 0x1p-126);
  return {quadrant, multiply(fraction, Pair<double>{tables::half_pi[0], tables::half_pi[1]}, products)};
}

/// For x of 0 or more.
template <class Real>
Angle<Real> reduce_angle(Real x, Products products) {
  const Whole<Real> n = nearest_whole(x * (2 * std::numbers::inv_pi));
  const Pair<Real> first = exact_product(n.real, tables::half_pi[0], products);
  const Pair<Real> second = exact_product(n.real, -tables::half_pi[1], products);
  const Pair<Real> rest = ordered_sum((x - first.high) - first.low, second.high);
  Angle<Real> angle = {n.integer,
                       ordered_sum(rest.high, rest.low + (second.low - n.real * tables::half_pi[2]))};
  when(x >= 0x1p36 && x < infinity, std::tie(angle.quadrant, angle.rest.high, angle.rest.low), [&] {
    const Angle<Real> huge = reduce_huge_angle(x, products);
    return std::tuple(huge.quadrant, huge.rest.high, huge.rest.low);
  });
  return angle;
}

/// y, negated in the third and fourth quadrants.
template <class Real>
Real times_quadrant_sign(Real y, IntFor<Real> quadrant) {
  return times_sign_of(y, from_bits(quadrant << 62));
}

/// The sine and cosine series have one form, so each lane picks its coefficients, and no table is needed.
template <class Real>
Real sine_of(Angle<Real> angle, Products products) {
  const auto is_cosine = (angle.quadrant & 1) != 0;
  const auto leading = [&](int i) {
    return select(is_cosine, tables::cos_leading[i], tables::sin_leading[i]);
  };
  const auto later = [&](int i) { return select(is_cosine, tables::cos_series[i], tables::sin_series[i]); };
  const Pair<Real> r = angle.rest;
  const Pair<Real> z = multiply(r, r, products);

  const Real tail = z.high * polynomial(z.high, std::ssize(tables::sin_series), later);
  Pair<Real> sum = ordered_sum(leading(2), tail);
  sum.low = sum.low + leading(3);
  sum = multiply(sum, z, products);
  sum = multiply(add<Real>({leading(0), leading(1)}, sum), z, products);
  const Pair<Real> series = ordered_sum<Real>(1.0, sum.high);
  const Pair<Real> factor = {select(is_cosine, Real(1.0), r.high), select(is_cosine, Real(0.0), r.low)};
  const Real result = rounded(multiply<Real>({series.high, series.low + sum.low}, factor, products));
  return times_quadrant_sign(result, angle.quadrant);
}

template <class Real>
Real sin(Real x, Products products) {
  return times_sign_of(sine_of(reduce_angle(abs(x), products), products), x);
}

template <class Real>
Real cos(Real x, Products products) {
  const Angle<Real> angle = reduce_angle(abs(x), products);
  return sine_of<Real>({angle.quadrant + 1, angle.rest}, products);
}

/// atan x = atan c + atan ((x - c) / (1 + x c)), where c is x rounded to 5 bits, or at the ends 0 or 32.
template <class Real>
Real atan(Real x, Products products) {
  using Int = IntFor<Real>;
  constexpr double first_knot = 1.0 / 32;
  constexpr int64_t first_code = std::bit_cast<int64_t>(first_knot) >> 48;
  constexpr int64_t last_code = std::bit_cast<int64_t>(32.0) >> 48;
  const Real a = at_most(abs(x), 0x1p56);
  const Int code = min(shift_right_unsigned(bits_of(a) + (int64_t{1} << 47), 48), last_code);
  const Real knot = select(code < first_code, Real(0.0), from_bits(code << 48));
  const Pair<Real> start = lookup_pair(tables::atan_angles, max(code - (first_code - 1), 0));

  const Pair<Real> product = exact_product(a, knot, products);
  const Pair<Real> sum = exact_sum<Real>(1.0, product.high);
  const Pair<Real> t = divide<Real>({a - knot, 0.0}, {sum.high, sum.low + product.low}, products);
  const Real square = t.high * t.high;
  const Pair<Real> line = add(start, t);
  return times_sign_of(line.high + (line.low + t.high * square * polynomial(square, tables::atan_series)), x);
}

}  // namespace xetal::numerics::generic
