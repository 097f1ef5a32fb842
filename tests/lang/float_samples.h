#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <random>
#include <utility>
#include <vector>

namespace xetal::testing_support {

/// Bit for bit, except that all NaNs are alike.
inline bool same_float(double a, double b) {
  return std::bit_cast<uint64_t>(a) == std::bit_cast<uint64_t>(b) || (std::isnan(a) && std::isnan(b));
}

/// Seeded arguments that visit the hard places of the elementary functions.
class FloatSamples {
 public:
  /// Special values and thresholds, with their neighbours, in both signs.
  static std::vector<double> edges() {
    using Limits = std::numeric_limits<double>;
    return around(
        {0.0, Limits::min(), Limits::max(), Limits::quiet_NaN(), 0.5, 1.0, 2.0, 3.0, 0x1p53, 0x1p70});
  }

  /// The edges, and `count` from each of several spreads.
  std::vector<double> arguments(double reach, int count) {
    std::vector<double> samples = edges();
    // The last two are the Floats nearest to a multiple of pi / 2, among the small ones and among all.
    const std::vector<double> thresholds = around(
        {0x1p-900, 0x1p-54, 0x1p-28, 0x1p-5, 5.9375, 20.0, 26.0, 27.3125, 32.0, 40.0, 700.0, 709.782712893384,
         710.0, 745.1332191019411, 746.0, 0x1p36, 0x1p56, 0x1.6c6cbc45dc8dep5, 0x1.6ac5b262ca1ffp849});
    samples.insert(samples.end(), thresholds.begin(), thresholds.end());
    for (int i = 0; i < count; ++i) {
      samples.insert(samples.end(),
                     {uniform(-reach, reach), uniform(-2, 2), any_bits(), scattered(-12, 1),
                      scattered(-60, 60), 1 + scattered(-12, -1), (i % 2 ? 1 : -1) + scattered(-53, -1)});
      if (i % 4 != 0) continue;
      samples.insert(samples.end(), {scattered(-1074, -1000), uniform(-746, -700), uniform(700, 710),
                                     std::round(scattered(0, 40)) * (std::numbers::pi / 2)});
    }
    return samples;
  }

  /// Bases and exponents.
  std::vector<std::pair<double, double>> powers(int count) {
    std::vector<std::pair<double, double>> samples;
    for (const double x : edges()) {
      for (const double y : edges()) samples.emplace_back(x, y);
    }
    for (int i = 0; i < count; ++i) {
      for (const double x : {std::abs(any_bits()), 1 + scattered(-12, -2), 1 + scattered(-52, -2)}) {
        samples.emplace_back(x, uniform(-750, 712) / std::log(x));
      }
      samples.insert(samples.end(), {{uniform(0, 100), uniform(-10, 10)},
                                     {uniform(-100, 100), std::round(uniform(-150, 150))},
                                     {scattered(-1074, 1023), std::round(uniform(-4, 8)) / 2},
                                     {any_bits(), any_bits()}});
    }
    return samples;
  }

 private:
  static std::vector<double> around(std::initializer_list<double> centres) {
    std::vector<double> samples;
    for (const double centre : centres) {
      for (const double x : {std::nextafter(centre, 0.0), centre, std::nextafter(centre, HUGE_VAL)}) {
        samples.insert(samples.end(), {x, -x});
      }
    }
    return samples;
  }

  double uniform(double low, double high) { return low + (high - low) * (random_() * 0x1p-64); }
  double any_bits() { return std::bit_cast<double>(random_()); }
  /// Of either sign, with a binary exponent anywhere between the two.
  double scattered(int low, int high) {
    const double magnitude = std::exp2(uniform(low, high));
    return random_() % 2 ? magnitude : -magnitude;
  }

  std::mt19937_64 random_{1};
};

}  // namespace xetal::testing_support
