// Floored division. The operands' ranges choose the method first, and the device second.

#include "codegen/arithmetic/integers.h"

namespace xetal::codegen::integers {
namespace {

using namespace terms;
using xir::Interval;

constexpr int64_t least = Interval{}.low;
constexpr Interval fits_32_bits = {INT32_MIN + 1, INT32_MAX};
constexpr Interval fits_reciprocal = {-(int64_t{1} << 50), int64_t{1} << 50};
constexpr Interval fits_fix_up = {-(int64_t{1} << 52), int64_t{1} << 52};

uint64_t magnitude_of(int64_t n) { return n < 0 ? -static_cast<uint64_t>(n) : n; }

/// For a positive divisor.
Interval quotients_of(Interval dividend, int64_t divisor) {
  const auto floored = [&](int64_t n) { return n / divisor - (n % divisor < 0); };
  return {floored(dividend.low), floored(dividend.high)};
}

bool signs_agree(Interval x, Interval d) {
  return (x.low >= 0 && d.low >= 0) || (x.high <= 0 && d.high <= 0);
}

// ---- The choice ----

/// `reciprocal` and `narrow` check at run time what the ranges leave open.
bool is_right(DivisionMethod method, const Schedule& schedule, Interval x, Interval d) {
  const bool is_constant = d.is_constant() && d.low != 0;
  const bool is_power_of_two = is_constant && std::has_single_bit(magnitude_of(d.low));
  switch (method) {
    case DivisionMethod::mask: return is_power_of_two;
    case DivisionMethod::compare: {
      if (!is_constant || is_power_of_two) return x.low >= 0 && x.high < d.low;
      const Interval quotients = quotients_of(x, std::abs(d.low));
      return quotients.high - quotients.low <= 1;
    }
    case DivisionMethod::magic: return is_constant && !is_power_of_two;
    case DivisionMethod::reciprocal: return has_exact_f64(schedule);
    case DivisionMethod::remainder: return signs_agree(x, d);
    case DivisionMethod::narrow:
    case DivisionMethod::divide: break;
  }
  return true;
}

DivisionChoice choose_among_integers(const Schedule& schedule, Interval x, Interval d) {
  using enum DivisionMethod;
  if (is_right(mask, schedule, x, d)) return {mask, "the divisor is a power of two"};
  if (is_right(compare, schedule, x, d)) return {compare, "at most two quotients are possible"};
  if (is_right(magic, schedule, x, d)) return {magic, "the divisor is a constant"};
  if (x.within(fits_32_bits) && d.within(fits_32_bits)) return {narrow, "both sides fit in 32 bits"};
  if (signs_agree(x, d)) return {remainder, "the signs are known to agree"};
  return {divide, "the signs may differ"};
}

// ---- The methods ----

Division with_remainder(Int dividend, Int divisor, Int quotient) {
  return {quotient, dividend - quotient * divisor};
}

/// For a dividend in `fits_reciprocal`. Moving it half a unit puts the ratio at least 1 / 2d from any whole
/// number, which is more than the roundings can undo. A divisor that a loop does not change is inverted once.
Int quotient_by_reciprocal(const Schedule& schedule, Int dividend, Bounded divisor) {
  const Real half = divisor.range.low >= 0 ? 0.5 : select(divisor.value < 0, -0.5, 0.5);
  const Real ratio =
      (to_real(schedule, {dividend, fits_reciprocal}) + half) * (1.0 / to_real(schedule, divisor));
  return to_integer(schedule, floor(ratio), fits_reciprocal);
}

/// For a dividend in `fits_fix_up`, where two roundings move the ratio by less than 1.
Int quotient_by_fix_up(Int dividend, Int divisor) {
  const Int estimate =
      convert<Scalar::i64>(floor(convert<Scalar::f64>(dividend) * (1.0 / convert<Scalar::f64>(divisor))));
  const Int rest = dividend - estimate * divisor;
  return select(rest != 0 && (rest ^ divisor) < 0, estimate - 1,
                select(below_unsigned(abs(rest), abs(divisor)), estimate, estimate + 1));
}

/// Granlund and Montgomery, "Division by invariant integers using multiplication", for a positive divisor
/// that is not a power of two. A negative dividend is complemented before and after, which floors it, and
/// leaves a spare bit that keeps the multiplier within a word.
Int quotient_by_magic(Bounded dividend, uint64_t divisor) {
  const int width = std::bit_width(divisor);
  const auto multiplier = [&](int bits) {
    return static_cast<uint64_t>((static_cast<unsigned __int128>(1) << (bits + width)) / divisor + 1);
  };
  const Int sign = dividend.range.low >= 0 ? 0 : dividend.value >> 63;
  const Int magnitude = dividend.value ^ sign;
  if (dividend.range.within(fits_32_bits) && width <= 31) {
    // The mask tells the back end that a 32-bit multiply will do.
    return (((magnitude & 0xffff'ffff) * multiplier(31)) >> (31 + width)) ^ sign;
  }
  return (multiply_high_unsigned(magnitude, multiplier(63)) >> (width - 1)) ^ sign;
}

Division divide_by_comparing(Bounded dividend, int64_t divisor) {
  const Int x = dividend.value;
  const Interval quotients = quotients_of(dividend.range, divisor);
  const uint64_t step = static_cast<uint64_t>(quotients.high) * divisor;
  if (quotients.is_constant()) return {{*x.builder(), x.builder()->integer(quotients.low)}, x - step};
  const Bool early = x < step;
  return {select(early, quotients.low, quotients.high), select(early, x - step + divisor, x - step)};
}

/// A negative divisor goes by its magnitude.
Division divide_by_constant(DivisionMethod method, Bounded dividend, int64_t divisor) {
  const Int x = dividend.value;
  const uint64_t size = magnitude_of(divisor);
  const auto [quotient, remainder] =
      method == DivisionMethod::mask      ? Division{x >> std::countr_zero(size), x & (size - 1)}
      : method == DivisionMethod::compare ? divide_by_comparing(dividend, static_cast<int64_t>(size))
                                          : with_remainder(x, size, quotient_by_magic(dividend, size));
  if (divisor > 0) return {quotient, remainder};
  const Bool inexact = remainder != 0;
  return {select(inexact, -1 - quotient, -quotient), select(inexact, remainder + divisor, 0)};
}

/// The machine's truncating division, in a type that holds both operands. The divisor is made safe whatever
/// its range says, as dead lanes and failed kernels hold anything.
Division divide_truncating(Bounded dividend, Bounded divisor, Scalar type) {
  kir::Builder& builder = *dividend.value.builder();
  const auto narrow = [&](Int n) {
    return type == Scalar::i64 ? n.in(builder) : builder.convert(n.in(builder), type);
  };
  const auto widen = [&](kir::Value n) {
    return Int(builder, type == Scalar::i64 ? n : builder.convert(n, Scalar::i64));
  };
  const kir::Value x = narrow(dividend.value);
  const kir::Value one = builder.integer(1, type);
  kir::Value d = narrow(divisor.value);
  if (divisor.range.low >= 0) {
    d = builder.max(d, one);
  } else {
    const auto is = [&](kir::Value value, int64_t n) { return builder.eq(value, builder.integer(n, type)); };
    const kir::Value overflows = builder.bit_and(is(d, -1), is(x, type == Scalar::i64 ? least : INT32_MIN));
    d = builder.select(builder.bit_or(is(d, 0), overflows), one, d);
  }
  const kir::Value quotient = builder.div(x, d);
  return {widen(quotient), widen(builder.sub(x, builder.mul(quotient, d)))};
}

Division divide_and_correct(Bounded dividend, Bounded divisor, Scalar type) {
  const auto [quotient, remainder] = divide_truncating(dividend, divisor, type);
  const Bool rounded_up =
      divisor.range.low >= 0 ? remainder < 0 : remainder != 0 && (remainder ^ divisor.value) < 0;
  return {select(rounded_up, quotient - 1, quotient),
          select(rounded_up, remainder + divisor.value, remainder)};
}

Division divide_by(DivisionMethod method, const Schedule& schedule, Bounded dividend, Bounded divisor);

/// For the items that a method's check at run time turns away.
Division divide_in_full(const Schedule& schedule, Bounded dividend, Bounded divisor) {
  return divide_by(choose_among_integers(schedule, dividend.range, divisor.range).method, schedule, dividend,
                   divisor);
}

/// Vectors would rather branch for large dividends than fix up every lane.
Division divide_by_reciprocal(const Schedule& schedule, Bounded dividend, Bounded divisor) {
  const bool fixes_up = schedule.lanes == 1 && !dividend.range.within(fits_reciprocal);
  const Interval reach = fixes_up ? fits_fix_up : fits_reciprocal;
  Int quotient = fixes_up ? quotient_by_fix_up(dividend.value, divisor.value)
                          : quotient_by_reciprocal(schedule, dividend.value, divisor);
  if (!dividend.range.within(reach))
    when(outside(dividend, reach), quotient,
         [&] { return divide_in_full(schedule, dividend, divisor).quotient; });
  return with_remainder(dividend.value, divisor.value, quotient);
}

Division divide_in_32_bits(const Schedule& schedule, Bounded dividend, Bounded divisor) {
  Division result = signs_agree(dividend.range, divisor.range)
                        ? divide_truncating(dividend, divisor, Scalar::i32)
                        : divide_and_correct(dividend, divisor, Scalar::i32);
  if (dividend.range.within(fits_32_bits) && divisor.range.within(fits_32_bits)) return result;
  when(outside(dividend, fits_32_bits) || outside(divisor, fits_32_bits),
       std::tie(result.quotient, result.remainder), [&] {
         const Division wide = divide_in_full(schedule, dividend, divisor);
         return std::tuple(wide.quotient, wide.remainder);
       });
  return result;
}

Division divide_by(DivisionMethod method, const Schedule& schedule, Bounded dividend, Bounded divisor) {
  switch (method) {
    case DivisionMethod::compare:
      if (dividend.range.low >= 0 && dividend.range.high < divisor.range.low) return {0, dividend.value};
      [[fallthrough]];
    case DivisionMethod::mask:
    case DivisionMethod::magic: return divide_by_constant(method, dividend, divisor.range.low);
    case DivisionMethod::reciprocal: return divide_by_reciprocal(schedule, dividend, divisor);
    case DivisionMethod::narrow: return divide_in_32_bits(schedule, dividend, divisor);
    case DivisionMethod::remainder: return divide_truncating(dividend, divisor, Scalar::i64);
    case DivisionMethod::divide: break;
  }
  return divide_and_correct(dividend, divisor, Scalar::i64);
}

void check_division(Bounded dividend, Bounded divisor) {
  kir::Builder& builder = *dividend.value.builder();
  if (divisor.range.contains(0)) builder.fail_if((divisor.value == 0).in(builder));
  if (divisor.range.contains(-1) && dividend.range.contains(least)) {
    builder.fail_if((divisor.value == -1 && dividend.value == least).in(builder));
  }
}

}  // namespace

DivisionChoice choose_division(const Schedule& schedule, Interval dividend, Interval divisor) {
  using enum DivisionMethod;
  const std::optional<DivisionMethod> forced = schedule.overrides.division;
  if (forced && is_right(*forced, schedule, dividend, divisor)) return {*forced, "asked"};

  const DivisionChoice usual = choose_among_integers(schedule, dividend, divisor);
  const bool is_cheap = usual.method == mask || usual.method == compare ||
                        (usual.method == magic && dividend.within(fits_32_bits));
  if (!is_cheap && prefers_floats(schedule)) return {reciprocal, "vectors have no Int division"};
  // A GPU divides 64-bit Ints by a long routine, but a CPU's scalar unit has an instruction.
  const bool is_long = (usual.method == remainder || usual.method == divide) && !schedule.device.is_cpu;
  if (!is_long || !dividend.within(fits_fix_up)) return usual;
  if (has_exact_f64(schedule))
    return {reciprocal, "the dividend is within 2^52 and the device has 64-bit Floats"};
  return {usual.method, "there are no exact 64-bit Floats for a reciprocal"};
}

Division divide(const Schedule& schedule, Bounded dividend, Bounded divisor) {
  check_division(dividend, divisor);
  if (divisor.range == Interval{0, 0}) return {0, 0};
  return divide_by(choose_division(schedule, dividend.range, divisor.range).method, schedule, dividend,
                   divisor);
}

}  // namespace xetal::codegen::integers
