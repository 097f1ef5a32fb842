#include "lang/numerics/elementary.h"

#include <cmath>

namespace xetal::numerics {

double exp(double x) { return std::exp(x); }
double expm1(double x) { return std::expm1(x); }
double log(double x) { return std::log(x); }
double log1p(double x) { return std::log1p(x); }
double sin(double x) { return std::sin(x); }
double cos(double x) { return std::cos(x); }
double atan(double x) { return std::atan(x); }
double tanh(double x) { return std::tanh(x); }
double erf(double x) { return std::erf(x); }
double erfc(double x) { return std::erfc(x); }
double pow(double base, double exponent) { return std::pow(base, exponent); }

}  // namespace xetal::numerics
