#pragma once

#include "lang/numerics/error_function.h"
#include "lang/numerics/logarithm.h"
#include "lang/numerics/trigonometric.h"

/// Cheaper definitions for fast math, within 4 ulp. They need `fma`, and on their usual path read no table.
namespace xetal::numerics::generic::fast {

template <class Real>
Real fused_polynomial(Real x, int count, const auto& at) {
  return evaluate(x, count, at, [](Real a, Real b, Real c) { return fma(a, b, c); });
}

template <class Real, size_t count>
Real fused_polynomial(Real x, const double (&coefficients)[count]) {
  return fused_polynomial(x, count, [&](int i) { return coefficients[i]; });
}

/// exponent * log 2 + rest
template <class Real>
struct Doublings {
  IntFor<Real> exponent;
  Real rest;
};

template <class Real>
Doublings<Real> count_doublings(Real x) {
  const Whole<Real> n = unshifted(fma(x, std::numbers::log2e, shifter));
  return {n.integer, fma(n.real, -tables::log_two.low, fma(n.real, -tables::log_two.high, x))};
}

template <class Real>
Real exp(Real x) {
  const Doublings<Real> reduced = count_doublings(x);
  const Real r = reduced.rest;
  const Real fraction = fma(fma(fused_polynomial(r, tables::fast_exp_series), r, 1.0), r, 1.0);
  Real result = fraction * power_of_two(reduced.exponent);
  when(abs(x) > 700.0, result, [&] {
    const auto half = reduced.exponent >> 1;
    const Real in_range = fraction * power_of_two(half) * power_of_two(reduced.exponent - half);
    return select(x > 710.0, Real(infinity), select(x < -746.0, Real(0.0), in_range));
  });
  return result;
}

/// 2^exponent (1 + growth)
template <class Real>
struct Growth {
  IntFor<Real> exponent;
  Real growth;
};

template <class Real>
Growth<Real> find_growth(Real x) {
  const Doublings<Real> reduced = count_doublings(x);
  const Real r = reduced.rest;
  return {reduced.exponent, fma(r * r, fused_polynomial(r, tables::fast_expm1_series), r)};
}

/// For x up to 700 in magnitude. It may lose a zero's sign.
template <class Real>
Real moderate_expm1(Real x) {
  const Growth<Real> y = find_growth(x);
  const Real scale = power_of_two(y.exponent);
  return fma(scale, y.growth, scale - 1.0);
}

template <class Real>
Real expm1(Real x) {
  const Growth<Real> y = find_growth(clamped(x, -40.0, 710.0));
  const Real scale = power_of_two(y.exponent - 1);
  const Real half = fma(scale, y.growth, scale - 0.5);
  return select(abs(x) < 0x1p-54, x, half + half);
}

template <class Real>
Real tanh(Real x) {
  const Real t = moderate_expm1(-2.0 * at_most(abs(x), 20.0));
  return times_sign_of(abs(t / (t + 2.0)), x);
}

template <class Real>
Real erf(Real x) {
  const Real a = at_most(abs(x), erf_saturation);
  return times_sign_of(abs(moderate_expm1(-fma(a, fused_polynomial(a, tables::fast_erf_series), a))), x);
}

/// log (1 + f) = 2 atanh s, where s = f / (2 + f), and so 2 s = f - s f.
template <class Real>
Real log(Real x) {
  const Binade<Real> binade = find_binade(x);
  const Real f = binade.fraction - 1.0;
  const Real s = f / (binade.fraction + 1.0);
  const Real z = s * s;
  const Real of_fraction = fma(s, fma(z, fused_polynomial(z, tables::fast_log_series), -f), f);
  return with_special_logs(fma(small_to_real(binade.exponent), std::numbers::ln2, of_fraction), x);
}

template <class Real>
Real sine_of(IntFor<Real> quadrant, Real r) {
  const auto is_cosine = (quadrant & 1) != 0;
  const auto coefficient = [&](int i) {
    return select(is_cosine, tables::fast_cos_series[i], tables::fast_sin_series[i]);
  };
  const Real z = r * r;
  const Real factor = select(is_cosine, Real(1.0), r);
  const Real series = fused_polynomial(z, std::ssize(tables::fast_sin_series), coefficient);
  return times_quadrant_sign(fma(factor * z, series, factor), quadrant);
}

template <class Real>
Real sin(Real x) {
  const Angle<Real> angle = reduce_angle(abs(x), Products::fused);
  return times_sign_of(fast::sine_of(angle.quadrant, angle.rest.high), x);
}

template <class Real>
Real cos(Real x) {
  const Angle<Real> angle = reduce_angle(abs(x), Products::fused);
  return fast::sine_of(angle.quadrant + 1, angle.rest.high);
}

}  // namespace xetal::numerics::generic::fast
