#pragma once

/// The elementary functions, within 0.52 ulp and with the same bits in the evaluator and in exact kernels.
/// They are total, with C's special values; callers raise the language's domain errors.
namespace xetal::numerics {

double exp(double x);
double expm1(double x);
double log(double x);
double log1p(double x);
double pow(double base, double exponent);
double sin(double x);
double cos(double x);
double atan(double x);
double tanh(double x);
double erf(double x);
double erfc(double x);

}  // namespace xetal::numerics
