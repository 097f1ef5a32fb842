#pragma once

#include "lang/numerics/exponential.h"

/// erf and erfc, by Taylor series around the nearest of a row of knots. Both satisfy simple differential
/// equations, so the tables hold only the first terms.
namespace xetal::numerics::generic {

/// From here on erf rounds to 1.
inline constexpr double erf_saturation = 5.9375;

template <class Real>
struct Knot {
  IntFor<Real> index;
  Real position;
  Real offset;  ///< From the knot to the argument.
};

/// For x from 0 to `limit`, the last knot, or NaN.
template <class Real>
Knot<Real> nearest_knot(Real x, double spacing, double limit) {
  const Real shifted = x + shifter * spacing;
  const Real position = shifted - shifter * spacing;
  return {min(bits_of(shifted) & 1023, static_cast<int>(limit / spacing)), position, x - position};
}

/// (erf (c + d) - erf c) / (d erf' c) - 1, from the Hermite polynomials, in t = c d and u = d^2.
template <class Real>
Real erf_curvature(Real t, Real u) {
  const Real first = t * polynomial(t, {-1.0, 2.0 / 3, -1.0 / 3, 2.0 / 15, -2.0 / 45});
  const Real second = polynomial(t, {-1.0 / 3, 1.0 / 2, -2.0 / 5, 2.0 / 9});
  const Real third = polynomial(t, {1.0 / 10, -1.0 / 6}) + u * (-1.0 / 42);
  return first + u * (second + u * third);
}

template <class Real>
Real erf(Real x, Products products) {
  const Real a = at_most(abs(x), erf_saturation);
  const Knot<Real> knot = nearest_knot(a, 1.0 / 128, erf_saturation);
  const auto entry = [&](int n) {
    const Pair<Real> raised = unpack(lookup(tables::erf_knots, (knot.index << 1) + n), 2.0);
    return Pair<Real>{raised.high - 2.0, raised.low};
  };
  const Pair<Real> start = multiply(entry(0), knot.position, products);
  const Pair<Real> rise = multiply(entry(1), knot.offset, products);
  const Pair<Real> line = add(start, rise);
  const Real curvature = erf_curvature(knot.position * knot.offset, knot.offset * knot.offset);
  Real result = line.high + (line.low + rise.high * curvature);
  when(a < 0x1p-900, result, [&] {
    const Pair<Real> raised = exact_product(a * 0x1p200, tables::erf_slope.high, products);
    const Real low = raised.low + a * 0x1p200 * tables::erf_slope.low;
    return rounded_with_underflow<Real>({raised.high, low}, 0x1p822);
  });
  return times_sign_of(result, x);
}

/// From here on erfc rounds to 0.
inline constexpr double erfc_saturation = 27.3125;

/// g = exp(x^2) erfc x, whose Taylor terms follow from g' = 2 x g - 2 / sqrt pi.
template <class Real>
Pair<Real> scaled_erfc(Real x, Products products) {
  const Knot<Real> knot = nearest_knot(x, 1.0 / 16, erfc_saturation);
  const Pair<Real> start = lookup_pair(tables::erfc_knots, knot.index);
  const Pair<Real> slope = normalised(add<Real>({-tables::erf_slope.high, -tables::erf_slope.low},
                                                multiply(start, 2.0 * knot.position, products)));
  const Pair<Real> rise = multiply(slope, knot.offset, products);

  const Real t = knot.position * knot.offset;
  const Real u = knot.offset * knot.offset;
  const Real second = t * rise.high + u * start.high;
  Real before = rise.high;
  Real term = second;
  Real higher = 0.0;
  for (int n = 3; n <= 10; ++n) {
    const Real next = (t * term + u * before) * (2.0 / n);
    before = std::exchange(term, next);
    higher = n == 3 ? next : higher + next;
  }
  const Pair<Real> line = add(start, rise);
  return ordered_sum(line.high, (line.low + higher) + second);
}

template <class Real>
Real erfc(Real x, Products products) {
  const Real a = at_most(abs(x), erfc_saturation);
  const Scaled<Real> bell = scaled_exp_of_pair(exact_product(a, -a, products));
  const Scaled<Real> tail = {multiply(scaled_erfc(a, products), normalised(bell.fraction), products),
                             bell.exponent};

  const Real scale = -power_of_two(max(tail.exponent, -200));
  const Pair<Real> reflected = ordered_sum<Real>(2.0, tail.fraction.high * scale);
  const Real below_zero = reflected.high + (reflected.low + tail.fraction.low * scale);
  Real result = select(x < 0.0, below_zero, rounded(tail));
  when(x > 26.0, result, [&] { return rounded_with_underflow(tail); });
  return result;
}

}  // namespace xetal::numerics::generic
