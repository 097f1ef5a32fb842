#include "codegen/arithmetic/elementary.h"

#include <optional>

#include "codegen/arithmetic/arithmetic.h"
#include "lang/diagnostics/diagnostic.h"
#include "lang/numerics/fast.h"

namespace xetal::codegen {
namespace {

namespace generic = numerics::generic;
using terms::Real;
using xir::ScalarOp;

std::optional<Real> write_fast(ScalarOp op, Real x) {
  switch (op) {
    case ScalarOp::exp: return generic::fast::exp(x);
    case ScalarOp::expm1: return generic::fast::expm1(x);
    case ScalarOp::log: return generic::fast::log(x);
    case ScalarOp::sin: return generic::fast::sin(x);
    case ScalarOp::cos: return generic::fast::cos(x);
    case ScalarOp::tanh: return generic::fast::tanh(x);
    case ScalarOp::erf: return generic::fast::erf(x);
    default: return std::nullopt;
  }
}

Real write_exact(ScalarOp op, Real x, Real y, generic::Products products) {
  switch (op) {
    case ScalarOp::exp: return generic::exp(x, products);
    case ScalarOp::expm1: return generic::expm1(x, products);
    case ScalarOp::log: return generic::log(x, products);
    case ScalarOp::log1p: return generic::log1p(x, products);
    case ScalarOp::pow: return generic::pow(x, y, products);
    case ScalarOp::sin: return generic::sin(x, products);
    case ScalarOp::cos: return generic::cos(x, products);
    case ScalarOp::atan: return generic::atan(x, products);
    case ScalarOp::tanh: return generic::tanh(x, products);
    case ScalarOp::erf: return generic::erf(x, products);
    case ScalarOp::erfc: return generic::erfc(x, products);
    default: internal_error("arithmetic: " + std::string(xir::name(op)) + " is not an elementary function");
  }
}

}  // namespace

Real write_elementary(const Schedule& schedule, ScalarOp op, Real x, Real y) {
  if (schedule.floats == Floats::f32) return write_single_elementary(op, x, y);
  if (fuses_multiply_add(schedule)) {
    if (const std::optional<Real> result = write_fast(op, x)) return *result;
  }
  const bool can_fuse = schedule.device.has_fma || schedule.floats == Floats::soft64;
  return write_exact(op, x, y, can_fuse ? generic::Products::fused : generic::Products::split);
}

}  // namespace xetal::codegen
