#include <cmath>
#include <limits>
#include <vector>

#include "lang/diagnostics/diagnostic.h"
#include "lang/numerics/elementary.h"
#include "lang/primitives/scalar.h"
#include "lang/primitives/scalar_loops.h"
#include "lang/values/cells.h"
#include "lang/values/convert.h"

namespace xetal {
namespace {

using RealFunction = double (*)(double);

[[noreturn]] void fail_overflow() { fail("integer-overflow", "integer overflow"); }

int64_t negated(int64_t number) {
  if (number == std::numeric_limits<int64_t>::min()) fail_overflow();
  return -number;
}

int64_t whole_number(double rounded) {
  if (!(std::fabs(rounded) < 9.0e18)) fail_overflow();
  return static_cast<int64_t>(rounded);
}

double checked_log(double number) {
  if (number <= 0) fail("domain", "l_og needs a positive number");
  return numerics::log(number);
}

double checked_log1p(double number) {
  if (number <= -1) fail("domain", "l_og1p needs a number above -1");
  return numerics::log1p(number);
}

double checked_sqrt(double number) {
  if (number < 0) fail("domain", "s_qrt needs a number at least 0");
  return std::sqrt(number);
}

RealFunction elementary_function(Builtin builtin) {
  switch (builtin) {
    case Builtin::exp: return numerics::exp;
    case Builtin::expm1: return numerics::expm1;
    case Builtin::log: return checked_log;
    case Builtin::log1p: return checked_log1p;
    case Builtin::sqrt: return checked_sqrt;
    case Builtin::sin: return numerics::sin;
    case Builtin::cos: return numerics::cos;
    case Builtin::atan: return numerics::atan;
    case Builtin::tanh: return numerics::tanh;
    case Builtin::erf: return numerics::erf;
    case Builtin::erfc: return numerics::erfc;
    default: internal_error("scalar functions: not a function of one argument");
  }
}

/// Maps over a scalar or an array whose items can be read as `From`.
template <class From, class Function>
Value map_items(Value argument, Function function) {
  using To = decltype(function(From{}));
  constexpr bool from_reals = std::is_same_v<From, double>;
  if (!argument.is(Kind::array)) {
    if constexpr (from_reals) return scalar_of(function(to_real(argument)));
    return scalar_of(function(static_cast<From>(argument.as_integer())));
  }
  const Value source = scalar::as_operand(std::move(argument), item_type_of(scalar_of(From{})));
  const std::span items = source.as<Array>().items<From>();
  Value result = std::is_same_v<From, To> && Array::is_writable(source)
                     ? source
                     : Array::make(item_type_of(scalar_of(To{})), source.as<Array>().shape());
  To* results = result.as<Array>().mutable_items<To>().data();
  for (size_t i = 0; i < items.size(); ++i) results[i] = function(items[i]);
  return result;
}

Value map_numbers(Builtin builtin, Value argument) {
  const bool is_real = item_type_of(argument) == ItemType::real;
  switch (builtin) {
    case Builtin::neg:
      if (is_real) return map_items<double>(std::move(argument), [](double x) { return -x; });
      return map_items<int64_t>(std::move(argument), [](int64_t x) { return negated(x); });
    case Builtin::abs:
      if (is_real) return map_items<double>(std::move(argument), [](double x) { return std::fabs(x); });
      return map_items<int64_t>(std::move(argument), [](int64_t x) { return x < 0 ? negated(x) : x; });
    case Builtin::floor:
    case Builtin::ceiling:
      if (!is_real) return map_items<int64_t>(std::move(argument), [](int64_t x) { return x; });
      return map_items<double>(std::move(argument), [down = builtin == Builtin::floor](double x) {
        return whole_number(down ? std::floor(x) : std::ceil(x));
      });
    case Builtin::to_float: return map_items<double>(std::move(argument), [](double x) { return x; });
    case Builtin::logical_not:
      return map_items<uint8_t>(std::move(argument), [](uint8_t x) { return static_cast<uint8_t>(x ^ 1); });
    default: return map_items<double>(std::move(argument), elementary_function(builtin));
  }
}

}  // namespace

Value run_scalar(Builtin builtin, Value argument) {
  const ItemType type = item_type_of(argument);
  const bool is_logical = builtin == Builtin::logical_not;
  if (is_logical ? scalar::is_all_truth(argument)
                 : type != ItemType::character && type != ItemType::general) {
    return map_numbers(builtin, std::move(argument));
  }
  // What is left is an error, an empty array of another kind, or a mixture that only untyped programs make.
  std::vector<Value> items;
  for (int64_t i = 0; i < count_of(argument); ++i) {
    const Value item = item_at(argument, i);
    if (is_logical) {
      to_truth(item);
    } else {
      to_real(item);
    }
    items.push_back(map_numbers(builtin, item));
  }
  return array_of_items(items, join_shapes(shape_of(argument), {}));
}

}  // namespace xetal
