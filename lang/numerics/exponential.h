#pragma once

#include <numbers>

#include "lang/numerics/tables.h"

/// exp, expm1 and tanh, by Tang's method: x = n log 2 / 256 + r, a table of 2^(j / 256), and a series in r.
namespace xetal::numerics::generic {

template <class Real>
struct ExpArgument {
  IntFor<Real> steps;
  Pair<Real> rest;  ///< Not normalised.
};

template <class Real>
ExpArgument<Real> reduce_for_exp(Real x) {
  const Whole<Real> n = nearest_whole(x * (256 * std::numbers::log2e));
  return {n.integer, {x - n.real * tables::exp_step.high, n.real * -tables::exp_step.low}};
}

/// The fraction's low part may reach 2^-9 of it.
template <class Real>
Scaled<Real> scaled_exp(ExpArgument<Real> x) {
  const Real r = rounded(x.rest);
  const Pair<Real> power = unpack(lookup(tables::exp_powers, x.steps & 255), 1.0);
  const Real growth = r + r * r * polynomial(r, tables::exp_series);
  return {{power.high, power.low + power.high * growth}, x.steps >> 8};
}

template <class Real>
Scaled<Real> scaled_exp_of_pair(Pair<Real> x) {
  ExpArgument<Real> argument = reduce_for_exp(x.high);
  argument.rest.low = argument.rest.low + x.low;
  return scaled_exp(argument);
}

/// Rounds y, which is e^x unless that is far out of range.
template <class Real>
Real rounded_exp(Scaled<Real> y, Real x) {
  Real result = rounded(y);
  when(abs(x) > 700.0, result, [&] {
    const Real large = rounded(Scaled<Real>{y.fraction, y.exponent - 512}) * 0x1p512;
    const Real small = rounded_with_underflow(y);
    const Real in_range = select(x > 0.0, large, small);
    return select(x > 710.0, Real(infinity), select(x < -746.0, Real(0.0), in_range));
  });
  return result;
}

template <class Real>
Real exp(Real x, Products) {
  return rounded_exp(scaled_exp(reduce_for_exp(x)), x);
}

/// For x from -40 to 710. The fraction has the sign of x.
template <class Real>
Scaled<Real> scaled_expm1(Real x, Products products) {
  const ExpArgument<Real> argument = reduce_for_exp(x);
  const auto j = argument.steps & 255;
  const auto exponent = argument.steps >> 8;
  const Pair<Real> r = normalised(argument.rest);
  const Real power = unpack(lookup(tables::exp_powers, j), 1.0).high;
  const Real tail = lookup(tables::exp_tails, j);

  const Real curve = r.low + r.high * r.high * polynomial(r.high, tables::expm1_series);
  const Pair<Real> start = exact_sum(power, -power_of_two(0 - min(exponent, 200)));
  const Pair<Real> line = add(start, exact_product(power, r.high, products));
  return {{line.high, (line.low + (tail + tail * r.high)) + power * curve}, exponent};
}

template <class Real>
Real expm1(Real x, Products products) {
  const Scaled<Real> y = scaled_expm1(clamped(x, -40.0, 710.0), products);
  const Real half = rounded(Scaled<Real>{y.fraction, y.exponent - 1});
  return select(abs(x) < 0x1p-54, x, half + half);
}

/// As t / (t + 2), where t = expm1 2x.
template <class Real>
Real tanh(Real x, Products products) {
  const Scaled<Real> y = scaled_expm1(2.0 * at_most(abs(x), 20.0), products);
  const Pair<Real> t = normalised(y.fraction);
  const Pair<Real> sum = exact_sum(t.high, power_of_two(1 - y.exponent));
  const Real ratio = rounded(divide(t, {sum.high, sum.low + t.low}, products));
  return select(abs(x) < 0x1p-28, x, times_sign_of(ratio, x));
}

}  // namespace xetal::numerics::generic
