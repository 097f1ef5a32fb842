#include "lang/numerics/elementary.h"

#include "lang/numerics/error_function.h"
#include "lang/numerics/logarithm.h"
#include "lang/numerics/trigonometric.h"

namespace xetal::numerics {
namespace {

generic::Products host_products() {
  return generic::host_has_fma() ? generic::Products::fused : generic::Products::split;
}

}  // namespace

double exp(double x) { return generic::exp(x, host_products()); }
double expm1(double x) { return generic::expm1(x, host_products()); }
double log(double x) { return generic::log(x, host_products()); }
double log1p(double x) { return generic::log1p(x, host_products()); }
double pow(double base, double exponent) { return generic::pow(base, exponent, host_products()); }
double sin(double x) { return generic::sin(x, host_products()); }
double cos(double x) { return generic::cos(x, host_products()); }
double atan(double x) { return generic::atan(x, host_products()); }
double tanh(double x) { return generic::tanh(x, host_products()); }
double erf(double x) { return generic::erf(x, host_products()); }
double erfc(double x) { return generic::erfc(x, host_products()); }

}  // namespace xetal::numerics
