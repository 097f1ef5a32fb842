#include "codegen/arithmetic/arithmetic.h"

#include <cmath>

#include "codegen/arithmetic/elementary.h"
#include "codegen/arithmetic/integers.h"
#include "lang/diagnostics/diagnostic.h"

namespace xetal::codegen {
namespace {

using namespace terms;
using integers::Bounded;
using xir::Item;
using xir::ScalarOp;

[[noreturn]] void reject(ScalarOp op) {
  internal_error("arithmetic: wrong operands for " + std::string(xir::name(op)));
}

template <Scalar type>
std::optional<Bool> compare(ScalarOp op, Term<type> a, Term<type> b) {
  switch (op) {
    case ScalarOp::eq:
    case ScalarOp::same: return a == b;
    case ScalarOp::ne: return a != b;
    case ScalarOp::lt: return a < b;
    case ScalarOp::le: return a <= b;
    case ScalarOp::gt: return a > b;
    case ScalarOp::ge: return a >= b;
    default: return std::nullopt;
  }
}

kir::Value write_boolean_op(kir::Builder& builder, ScalarOp op, Bool a, Bool b) {
  switch (op) {
    case ScalarOp::eq:
    case ScalarOp::same: return (!differ(a, b)).in(builder);
    case ScalarOp::ne: return differ(a, b).in(builder);
    case ScalarOp::lt: return (!a && b).in(builder);
    case ScalarOp::le: return (!a || b).in(builder);
    case ScalarOp::gt: return (a && !b).in(builder);
    case ScalarOp::ge: return (a || !b).in(builder);
    case ScalarOp::logical_and: return (a && b).in(builder);
    case ScalarOp::logical_or: return (a || b).in(builder);
    case ScalarOp::logical_not: return (!a).in(builder);
    case ScalarOp::to_real: return select(a, 1.0, 0.0).in(builder);
    case ScalarOp::to_integer: return convert<Scalar::i64>(a).in(builder);
    default: reject(op);
  }
}

Int integer_arithmetic(const Schedule& schedule, ScalarOp op, Bounded a, Bounded b) {
  constexpr xir::Interval negatable = {-xir::Interval{}.high, xir::Interval{}.high};
  switch (op) {
    case ScalarOp::add: return integers::add(a, b);
    case ScalarOp::sub: return integers::subtract(a, b);
    case ScalarOp::mul: return integers::multiply(schedule, a, b);
    case ScalarOp::pow: return integers::power(schedule, a, b);
    case ScalarOp::idiv: return integers::divide(schedule, a, b).quotient;
    case ScalarOp::mod: return integers::divide(schedule, a, b).remainder;
    case ScalarOp::min: return min(a.value, b.value);
    case ScalarOp::max: return max(a.value, b.value);
    case ScalarOp::neg: integers::require_within(a, negatable); return -a.value;
    case ScalarOp::abs:
      integers::require_within(a, negatable);
      return a.range.low >= 0 ? a.value : abs(a.value);
    default: reject(op);
  }
}

kir::Value write_integer_op(kir::Builder& builder, const Schedule& schedule, ScalarOp op, Bounded a,
                            Bounded b) {
  if (const auto truth = compare(op, a.value, b.value)) return truth->in(builder);
  if (op == ScalarOp::to_real) return integers::to_real(schedule, a).in(builder);
  if (op == ScalarOp::to_boolean) {
    integers::require_within(a, {0, 1});
    return (a.value != 0).in(builder);
  }
  return integer_arithmetic(schedule, op, a, b).in(builder);
}

/// For the ops that can fail.
Bool outside_domain(ScalarOp op, Real x, Real y) {
  switch (op) {
    case ScalarOp::div: return y == 0.0;
    case ScalarOp::pow: return x < 0.0 && y - floor(y) != 0.0;  // An infinite y gives NaN.
    case ScalarOp::log: return x <= 0.0;
    case ScalarOp::sqrt: return x < 0.0;
    case ScalarOp::log1p: return x <= -1.0;
    case ScalarOp::floor:
    case ScalarOp::ceil: return !(abs(x) < xir::rounding_limit);
    default: reject(op);
  }
}

/// In Floats of either width.
bool has_exact_reciprocal(double x) {
  int exponent = 0;
  return std::abs(std::frexp(x, &exponent)) == 0.5 && std::abs(exponent) < 126;
}

/// The tolerance of `e_q~` is the same number of last places in either width.
Bool is_near(const Schedule& schedule, Real x, Real y) {
  const double tolerance = schedule.floats == Floats::f32 ? 1e-14 * 0x1p29 : 1e-14;
  return abs(x - y) <= tolerance * select(abs(x) > abs(y), abs(x), abs(y));
}

Real real_arithmetic(const Schedule& schedule, ScalarOp op, Real x, Real y,
                     std::span<const xir::Known> known) {
  // Only zeros can tie and still differ. Without that case, one x86 instruction does m_ax or m_in.
  const bool ties_are_equal = known.front().real.value_or(0) != 0 || known.back().real.value_or(0) != 0;
  switch (op) {
    case ScalarOp::add: return x + y;
    case ScalarOp::sub: return x - y;
    case ScalarOp::mul: return x * y;
    case ScalarOp::div: {
      const std::optional<double> divisor = known.back().real;
      return divisor && has_exact_reciprocal(*divisor) ? x * (1 / *divisor) : x / y;
    }
    case ScalarOp::min: return select(ties_are_equal ? x < y : x <= y, x, y);
    case ScalarOp::max: return select(ties_are_equal ? x > y : x >= y, x, y);
    case ScalarOp::neg: return -x;
    case ScalarOp::abs: return abs(x);
    case ScalarOp::sqrt: return sqrt(x);
    default: return write_elementary(schedule, op, x, y);
  }
}

kir::Value write_real_op(kir::Builder& builder, const Schedule& schedule, ScalarOp op, Real x, Real y,
                         std::span<const xir::Known> known) {
  if (xir::can_fail(op, Item::real, known)) builder.fail_if(outside_domain(op, x, y).in(builder));
  switch (op) {
    case ScalarOp::floor: return convert<Scalar::i64>(floor(x)).in(builder);
    case ScalarOp::ceil: return convert<Scalar::i64>(ceil(x)).in(builder);
    case ScalarOp::near: return is_near(schedule, x, y).in(builder);
    case ScalarOp::same: return (x == y || (x != x && y != y)).in(builder);
    default: break;
  }
  if (const auto truth = compare(op, x, y)) return truth->in(builder);
  return real_arithmetic(schedule, op, x, y, known).in(builder);
}

/// Makes the value and what is known of it agree, when either says that it is a constant.
Operand settle(kir::Builder& builder, Item item, Operand operand) {
  xir::Known& known = operand.known;
  if (const auto bits = builder.constant_bits(operand.value)) {
    if (item == Item::real) {
      known.real = std::bit_cast<double>(*bits);
    } else {
      known.range = {*bits, *bits};
    }
  } else if (item == Item::real && known.real) {
    operand.value = builder.real(*known.real);
  } else if (item != Item::real && known.range.is_constant()) {
    operand.value = builder.integer(known.range.low, builder.type_of(operand.value));
  }
  return operand;
}

}  // namespace

kir::Value write_scalar_op(kir::Builder& builder, const Schedule& schedule, ScalarOp op, Item item,
                           std::span<const Operand> operands) {
  const std::optional<Item> result = xir::result_item(op, item);
  if (!result || std::ssize(operands) != xir::arity(op)) reject(op);
  const Operand a = settle(builder, item, operands.front());
  const Operand b = settle(builder, item, operands.back());
  const xir::Known both[] = {a.known, b.known};
  const std::span<const xir::Known> known(both, operands.size());

  const xir::Interval range = xir::result_range(op, item, known);
  if (range.is_constant() && !xir::can_fail(op, item, known)) {
    return builder.integer(range.low, result == Item::boolean ? Scalar::i1 : Scalar::i64);
  }
  switch (item) {
    case Item::boolean: return write_boolean_op(builder, op, {builder, a.value}, {builder, b.value});
    case Item::integer:
      return write_integer_op(builder, schedule, op, {{builder, a.value}, a.known.range},
                              {{builder, b.value}, b.known.range});
    case Item::real:
      return write_real_op(builder, schedule, op, {builder, a.value}, {builder, b.value}, known);
  }
  reject(op);
}

std::string explain_division(kir::Builder& builder, const Schedule& schedule,
                             std::span<const Operand> operands) {
  const auto range = [&](Operand operand) { return settle(builder, Item::integer, operand).known.range; };
  const auto [method, reason] = integers::choose_division(schedule, range(operands[0]), range(operands[1]));
  return "floored division by `" + std::string(division_names[static_cast<size_t>(method)]) + "`, as " +
         reason;
}

bool fuses_multiply_add(const Schedule& schedule) {
  return schedule.math == Math::fast && schedule.device.has_fma;
}

kir::Value write_multiply_add(kir::Builder& builder, const Schedule& schedule, kir::Value a, kir::Value b,
                              kir::Value c) {
  return fuses_multiply_add(schedule) ? builder.op(Op::fma, {a, b, c}) : builder.add(builder.mul(a, b), c);
}

}  // namespace xetal::codegen
