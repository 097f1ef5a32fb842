// The elementary functions for kernels whose Floats are to be 32 bits wide. Like all else they are written on
// f64 terms, which `legalise_floats` narrows, so they reach a Float's bits only through an f32. The series
// are Taylor's: at this width a minimax one would save a term at most.

#include <numbers>

#include "codegen/arithmetic/elementary.h"
#include "lang/diagnostics/diagnostic.h"
#include "lang/numerics/tables.h"

namespace xetal::codegen {
namespace {

using namespace terms;
using numerics::generic::at_most;
using numerics::generic::clamped;
using numerics::generic::infinity;
using numerics::generic::not_a_number;
using numerics::generic::polynomial;
using std::numbers::pi;
using Pair = numerics::generic::Pair<Real>;
using xir::ScalarOp;

constexpr double log_two_high = 0x1.62e4p-1;  // Its multiples up to 2^9 are exact.
constexpr double log_two_low = std::numbers::ln2 - log_two_high;
constexpr double erf_slope = 2 * std::numbers::inv_sqrtpi;

Int single_bits(Real x) {
  return convert<Scalar::i64>(convert<Scalar::i32>(convert<Scalar::f32>(x), Op::bitcast));
}

template <Scalar type>
Real single_from_bits(Term<type> bits) {
  return convert<Scalar::f64>(convert<Scalar::f32>(convert<Scalar::i32>(bits), Op::bitcast));
}

Real small_to_real(Int n) { return convert<Scalar::f64>(convert<Scalar::i32>(n)); }
Int small_to_integer(Real whole) { return convert<Scalar::i64>(convert<Scalar::i32>(whole)); }
Real nearest_whole(Real x) { return write<Real>(Op::round, x); }
Real with_sign_of(Real y, Real x) { return select(single_bits(x) < 0, -y, y); }

/// For a whole n from -126 to 127.
Real power_of_two(Real n) { return single_from_bits((n + 127.0) * 0x1p23); }

/// The first twelve bits, and the rest.
Pair halves(Real x) {
  const Real high = single_from_bits(single_bits(x) & -4096);
  return {high, x - high};
}

Pair exact_product(Real a, Real b) {
  const Pair x = halves(a);
  const Pair y = halves(b);
  const Real product = a * b;
  return {product, (((x.high * y.high - product) + x.high * y.low) + x.low * y.high) + x.low * y.low};
}

// ---- Exponentials ----

/// 2^doublings (1 + first + rest)
struct Exponential {
  Real doublings;
  Real first;
  Real rest;
};

Exponential reduce_for_exp(Pair x) {
  const Real n = nearest_whole(x.high * std::numbers::log2e);
  const Pair r = numerics::generic::exact_sum(x.high - n * log_two_high, x.low - n * log_two_low);
  const Real series =
      polynomial(r.high, {1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040, 1.0 / 40320});
  return {n, r.high, r.low + r.high * r.high * series};
}

Real exp_of_pair(Pair x) {
  const Exponential y =
      reduce_for_exp({clamped(x.high, -110.0, 90.0), select(abs(x.high) < 110.0, x.low, 0.0)});
  const Pair line = numerics::generic::ordered_sum<Real>(1.0, y.first);
  const Real half = floor(0.5 * y.doublings);
  return (line.high + (line.low + y.rest)) * power_of_two(half) * power_of_two(y.doublings - half);
}

Real expm1(Real x) {
  const Exponential y = reduce_for_exp({clamped(x, -20.0, 88.8), 0.0});
  const Real scale = power_of_two(y.doublings - 1.0);
  const Real half = ((scale - 0.5) + scale * y.first) + scale * y.rest;
  return select(abs(x) < 0x1p-25, x, half + half);
}

Real tanh(Real x) {
  const Real t = expm1(2.0 * at_most(abs(x), 10.0));
  return with_sign_of(t / (t + 2.0), x);
}

// ---- Logarithms ----

/// x = 2^exponent (1 + excess), and log (1 + excess) = 2 atanh ratio = 2 ratio + higher.
struct Logarithm {
  Real exponent;
  Real excess;
  Real ratio;
  Real higher;
};

Logarithm reduce_for_log(Real x) {
  constexpr int64_t root_of_half = 0x3f3504f3;
  const Bool is_subnormal = x < 0x1p-126;
  const Int bits = single_bits(select(is_subnormal, x * 0x1p24, x));
  const Int exponent = (bits - root_of_half) >> 23;
  const Real excess = single_from_bits(bits - (exponent << 23)) - 1.0;
  const Real s = excess / (excess + 2.0);
  return {small_to_real(exponent) - select(is_subnormal, 24.0, 0.0), excess, s,
          s * s * s * polynomial(s * s, {2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11})};
}

/// Adds `extra` before the last rounding.
Real log(Real x, Real extra) {
  const Logarithm y = reduce_for_log(x);
  const Real small = (y.higher - y.ratio * y.excess) + (y.exponent * log_two_low + extra);
  const Real usual = y.exponent * log_two_high + (y.excess + small);
  return select(x > 0.0 && x < infinity, usual,
                select(x == 0.0, -infinity, select(x < 0.0, not_a_number, x)));
}

Real log1p(Real x) {
  const Real sum = 1.0 + x;
  return select(abs(x) < 0x1p-25, x, log(sum, (x - (sum - 1.0)) / sum));
}

/// To about 30 bits, as a power multiplies the error by up to 88.
Pair precise_log(Real x) {
  const Logarithm y = reduce_for_log(x);
  const Pair divisor = numerics::generic::ordered_sum<Real>(2.0, y.excess);
  const Pair back = exact_product(y.ratio, divisor.high);
  const Real lost = (((y.excess - back.high) - back.low) - y.ratio * divisor.low) / divisor.high;
  const Pair line = numerics::generic::ordered_sum(y.exponent * log_two_high, 2.0 * y.ratio);
  const Real small = 2.0 * lost * (1.0 + y.ratio * y.ratio) + y.exponent * log_two_low;
  return numerics::generic::ordered_sum(line.high, (line.low + small) + y.higher);
}

Real general_power(Real x, Real y) {
  const Pair logarithm = precise_log(abs(x));
  const Real bounded = clamped(y, -0x1p40, 0x1p40);
  const Pair product = exact_product(logarithm.high, bounded);
  const Real usual = exp_of_pair({product.high, product.low + logarithm.low * bounded});

  const Bool is_finite = abs(x) > 0.0 && abs(x) < infinity;
  const Real magnitude = select(is_finite, usual, select(differ(x == 0.0, y < 0.0), 0.0, infinity));
  const Bool is_whole = floor(y) == y;
  const Real power = select(is_whole && floor(0.5 * y) != 0.5 * y, with_sign_of(magnitude, x), magnitude);
  const Bool is_undefined = x != x || y != y || (x < 0.0 && is_finite && !is_whole);
  return select(x == 1.0 || y == 0.0, 1.0, select(is_undefined, not_a_number, power));
}

Real pow(Real x, Real y) {
  Real result = x * x;
  when(y != 2.0, result, [&] { return general_power(x, y); });
  return result;
}

// ---- Angles ----

/// Payne and Hanek's reduction, as quadrant and rest. 96 bits of 2 / pi are enough for a 24-bit significand.
std::tuple<Int, Real> reduce_huge_angle(Real x) {
  const Int significand = (single_bits(x) & 0x7f'ffff) | 0x80'0000;
  const Int position = max(((single_bits(x) >> 23) & 255) - 88, 0);
  const auto window = [&](int n) {
    const auto word = [&](int k) {
      return lookup(std::span(numerics::tables::two_over_pi).first(5), (position >> 6) + k);
    };
    const Int shift = position & 63;
    return (word(n) << shift) | shift_right_unsigned(shift_right_unsigned(word(n + 1), 1), 63 - shift);
  };
  const Int turn = significand * window(0) + ((significand * shift_right_unsigned(window(1), 32)) >> 32);
  const Int quadrant = (turn + (int64_t{1} << 61)) >> 62;
  return {quadrant, convert<Scalar::f64>(turn - (quadrant << 62)) * (pi * 0x1p-63)};
}

/// The sine of x + quarters pi / 2, for x of 0 or more.
Real sine(Real x, int quarters) {
  // Pieces of pi / 2 whose multiples up to 2^8 are exact.
  constexpr double first = 0x1.921ep0;
  constexpr double second = 0x1.b544p-16;
  constexpr double third = 0x1.0b4611a626331p-34;
  const Real n = nearest_whole(x * (2 / pi));
  Int quadrant = small_to_integer(n);
  Real r = ((x - n * first) - n * second) - n * third;
  when(x > 400.0 && x < infinity, std::tie(quadrant, r), [&] { return reduce_huge_angle(x); });

  const Real z = r * r;
  const Real odd = r + r * z * polynomial(z, {-1.0 / 6, 1.0 / 120, -1.0 / 5040, 1.0 / 362880});
  const Real even = 1.0 + z * polynomial(z, {-1.0 / 2, 1.0 / 24, -1.0 / 720, 1.0 / 40320, -1.0 / 3628800});
  const Real result = select(((quadrant + quarters) & 1) == 0, odd, even);
  return select(((quadrant + quarters) & 2) == 0, result, -result);
}

Real atan(Real x) {
  const Real a = abs(x);
  const Bool is_small = a < std::numbers::sqrt2 - 1;
  const Bool is_large = a > std::numbers::sqrt2 + 1;
  const Real t = select(is_small, a, select(is_large, -1.0, a - 1.0) / select(is_large, a, a + 1.0));
  const Real series = polynomial(
      t * t, {-1.0 / 3, 1.0 / 5, -1.0 / 7, 1.0 / 9, -1.0 / 11, 1.0 / 13, -1.0 / 15, 1.0 / 17, -1.0 / 19});
  constexpr double eighth_high = 0x1.92p-1;
  const Real eighths = select(is_small, 0.0, select(is_large, 2.0, 1.0));
  const Real small = t * t * t * series + eighths * (pi / 4 - eighth_high);
  return with_sign_of((eighths * eighth_high + t) + small, x);
}

// ---- The error function ----

/// erfc of a number that is not negative, by the series of `numerics::generic::scaled_erfc`.
Real tail(Real x) {
  constexpr int knots = 165;
  const Real a = at_most(x, (knots - 1) / 16.0);
  const Real knot = nearest_whole(16.0 * a);
  const Int index = min(max(small_to_integer(knot), 0), knots - 1);
  const Real start = lookup(std::span(numerics::tables::erfc_knots).first(2 * knots), index << 1);
  const Real position = knot * (1.0 / 16);
  const Real offset = a - position;

  Real before = start;
  Real term = (2.0 * position * start - erf_slope) * offset;
  Real rise = term;
  for (int n = 2; n <= 5; ++n) {
    before = std::exchange(term, (position * term + offset * before) * offset * (2.0 / n));
    rise = rise + term;
  }
  return (start + rise) * exp_of_pair(exact_product(a, -a));
}

Real erf(Real x) {
  const Real series = polynomial(
      x * x, {-1.0 / 3, 1.0 / 10, -1.0 / 42, 1.0 / 216, -1.0 / 1320, 1.0 / 9360, -1.0 / 75600, 1.0 / 685440});
  const Real a = abs(x);
  const Real near_zero = a + a * ((erf_slope - 1) + erf_slope * a * a * series);
  return with_sign_of(select(a < 0.75, near_zero, 1.0 - tail(a)), x);
}

}  // namespace

Real write_single_elementary(ScalarOp op, Real x, Real y) {
  switch (op) {
    case ScalarOp::exp: return exp_of_pair({x, 0.0});
    case ScalarOp::expm1: return expm1(x);
    case ScalarOp::log: return log(x, 0.0);
    case ScalarOp::log1p: return log1p(x);
    case ScalarOp::pow: return pow(x, y);
    case ScalarOp::sin: return with_sign_of(sine(abs(x), 0), x);
    case ScalarOp::cos: return sine(abs(x), 1);
    case ScalarOp::atan: return atan(x);
    case ScalarOp::tanh: return tanh(x);
    case ScalarOp::erf: return erf(x);
    case ScalarOp::erfc: return select(x < 0.0, 2.0 - tail(abs(x)), tail(abs(x)));
    default: internal_error("arithmetic: " + std::string(xir::name(op)) + " is not an elementary function");
  }
}

}  // namespace xetal::codegen
