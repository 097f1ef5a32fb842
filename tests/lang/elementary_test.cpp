// The elementary functions against MPFR. XETAL_FULL_TESTS takes a hundred times the samples.

#include "lang/numerics/elementary.h"

#include <gtest/gtest.h>
#include <mpfr.h>

#include <cstdio>

#include "lang/numerics/fast.h"
#include "tests/lang/float_samples.h"

namespace xetal::numerics {
namespace {

using generic::Products;
using testing_support::FloatSamples;
using testing_support::same_float;

constexpr double exact_bound = 0.52;
constexpr double fast_bound = 4;

class BigFloat {
 public:
  explicit BigFloat(double x = 0) {
    mpfr_init2(number_, 90);
    mpfr_set_d(number_, x, MPFR_RNDN);
  }
  BigFloat(const BigFloat&) = delete;
  ~BigFloat() { mpfr_clear(number_); }
  operator mpfr_ptr() { return number_; }

 private:
  mpfr_t number_;
};

/// A NaN, an infinity or a zero's sign is either right or infinitely wrong.
double ulp_error(double result, mpfr_ptr truth) {
  const double nearest = mpfr_get_d(truth, MPFR_RNDN);
  if (!mpfr_regular_p(truth) || !std::isfinite(nearest) || !std::isfinite(result) ||
      std::signbit(nearest) != std::signbit(result)) {
    return same_float(result, nearest) ? 0 : INFINITY;
  }
  BigFloat error;
  mpfr_sub_d(error, truth, result, MPFR_RNDN);
  mpfr_mul_2si(error, error, -std::max<long>(mpfr_get_exp(truth) - 53, -1074), MPFR_RNDN);
  return std::abs(mpfr_get_d(error, MPFR_RNDN));
}

/// The worst error so far, and how often the result was not the nearest Float.
class Errors {
 public:
  void note(double error, double x, double y = 0) {
    ++count_;
    misrounded_ += error > 0.5;
    if (error > worst_) std::tie(worst_, x_, y_) = std::tuple(error, x, y);
  }

  void expect_under(double bound, const char* label) const {
    if (count_ == 0) return;
    std::printf("%s: worst %.4f ulp at %a %a; %.3f%% of %ld misrounded\n", label, worst_, x_, y_,
                100.0 * misrounded_ / count_, count_);
    EXPECT_LT(worst_, bound) << label;
  }

 private:
  double worst_ = 0;
  double x_ = 0;
  double y_ = 0;
  long count_ = 0;
  long misrounded_ = 0;
};

int sample_count() { return std::getenv("XETAL_FULL_TESTS") ? 200'000 : 2'000; }

struct Function {
  const char* name;
  double (*host)(double);
  double (*definition)(double, Products);
  double (*fast)(double);
  int (*reference)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
  double reach;  ///< Most of the function's changes happen below this.
};

std::ostream& operator<<(std::ostream& out, const Function& function) { return out << function.name; }

class Elementary : public testing::TestWithParam<Function> {};

TEST_P(Elementary, IsWithinItsBoundWithOrWithoutFma) {
  const Function& function = GetParam();
  Errors exact;
  Errors fast;
  for (const double x : FloatSamples().arguments(function.reach, sample_count())) {
    BigFloat truth;
    function.reference(truth, BigFloat(x), MPFR_RNDN);
    const double result = function.host(x);
    exact.note(ulp_error(result, truth), x);
    ASSERT_TRUE(same_float(result, function.definition(x, Products::split))) << std::hexfloat << x;
    if (function.fast && generic::host_has_fma()) fast.note(ulp_error(function.fast(x), truth), x);
  }
  exact.expect_under(exact_bound, function.name);
  fast.expect_under(fast_bound, "  fast");
}

const Function functions[] = {
    {"exp", exp, generic::exp, generic::fast::exp, mpfr_exp, 750},
    {"expm1", expm1, generic::expm1, generic::fast::expm1, mpfr_expm1, 50},
    {"log", log, generic::log, generic::fast::log, mpfr_log, 4},
    {"log1p", log1p, generic::log1p, nullptr, mpfr_log1p, 1},
    {"sin", sin, generic::sin, generic::fast::sin, mpfr_sin, 100},
    {"cos", cos, generic::cos, generic::fast::cos, mpfr_cos, 100},
    {"atan", atan, generic::atan, nullptr, mpfr_atan, 40},
    {"tanh", tanh, generic::tanh, generic::fast::tanh, mpfr_tanh, 21},
    {"erf", erf, generic::erf, generic::fast::erf, mpfr_erf, 6.5},
    {"erfc", erfc, generic::erfc, nullptr, mpfr_erfc, 28},
};

INSTANTIATE_TEST_SUITE_P(, Elementary, testing::ValuesIn(functions), testing::PrintToStringParamName());

TEST(ElementaryPow, IsWithinItsBoundWithOrWithoutFma) {
  Errors errors;
  for (const auto& [x, y] : FloatSamples().powers(sample_count())) {
    BigFloat truth;
    mpfr_pow(truth, BigFloat(x), BigFloat(y), MPFR_RNDN);
    errors.note(ulp_error(pow(x, y), truth), x, y);
    ASSERT_TRUE(same_float(pow(x, y), generic::pow(x, y, Products::split))) << std::hexfloat << x << ' ' << y;
  }
  errors.expect_under(exact_bound, "pow");
}

TEST(ElementaryPow, IsExactWhereTheResultIsAFloat) {
  for (int n = -1074; n <= 1023; ++n) ASSERT_EQ(pow(2.0, n), std::ldexp(1.0, n)) << n;
  for (double base = 2; base < 200; ++base) {
    double power = base;
    for (int n = 1; power < 0x1p53; ++n, power *= base) {
      ASSERT_EQ(pow(base, n), power);
      ASSERT_EQ(pow(-base, n), n % 2 ? -power : power);
      ASSERT_EQ(pow(base * base, n / 2.0), power);
    }
  }
}

}  // namespace
}  // namespace xetal::numerics
