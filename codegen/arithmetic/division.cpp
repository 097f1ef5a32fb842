// Floored division. The operands' ranges choose the method first, and the device second.

#include "codegen/arithmetic/integers.h"

namespace xetal::codegen::integers {
namespace {

using namespace terms;
using xir::Interval;
using xir::ScalarOp;

constexpr int64_t least = Interval{}.low;
constexpr Interval fits_32_bits = {INT32_MIN + 1, INT32_MAX};
constexpr Interval fits_reciprocal = {-(int64_t{1} << 50), int64_t{1} << 50};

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

/// By the reciprocal, and by `in_full` for the dividends that are too large for it.
Int guarded_quotient(const Schedule& schedule, Bounded dividend, Bounded divisor, const auto& in_full) {
  Int quotient = quotient_by_reciprocal(schedule, dividend.value, divisor);
  if (!dividend.range.within(fits_reciprocal)) when(outside(dividend, fits_reciprocal), quotient, in_full);
  return quotient;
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

Division divide_by_positive_constant(const Schedule& schedule, Bounded dividend, uint64_t divisor) {
  const Int x = dividend.value;
  if (std::has_single_bit(divisor)) return {x >> std::countr_zero(divisor), x & (divisor - 1)};

  kir::Builder& builder = *x.builder();
  const auto number = static_cast<int64_t>(divisor);
  const Bounded constant = {{builder, builder.integer(number)}, {number, number}};
  const Interval quotients = result_range(ScalarOp::idiv, dividend, constant);
  if (quotients.is_constant())
    return with_remainder(x, constant.value, {builder, builder.integer(quotients.low)});
  if (quotients.low + 1 == quotients.high) {
    const int64_t step = quotients.high * number;
    const Bool early = x < step;
    return {select(early, quotients.low, quotients.high), select(early, x - step + number, x - step)};
  }
  const auto by_magic = [&] { return quotient_by_magic(dividend, divisor); };
  if (!prefers_floats(schedule) || dividend.range.within(fits_32_bits)) {
    return with_remainder(x, divisor, by_magic());
  }
  return with_remainder(x, divisor, guarded_quotient(schedule, dividend, constant, by_magic));
}

Division divide_by_constant(const Schedule& schedule, Bounded dividend, int64_t divisor) {
  if (divisor == 0) return {0, 0};
  if (divisor > 0) return divide_by_positive_constant(schedule, dividend, divisor);
  const auto [quotient, remainder] =
      divide_by_positive_constant(schedule, dividend, -static_cast<uint64_t>(divisor));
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
  const Interval x = dividend.range;
  const Interval d = divisor.range;
  if ((x.low >= 0 && d.low >= 0) || (x.high <= 0 && d.high <= 0)) return {quotient, remainder};
  const Bool rounded_up = d.low >= 0 ? remainder < 0 : remainder != 0 && (remainder ^ divisor.value) < 0;
  return {select(rounded_up, quotient - 1, quotient),
          select(rounded_up, remainder + divisor.value, remainder)};
}

void check_division(Bounded dividend, Bounded divisor) {
  kir::Builder& builder = *dividend.value.builder();
  if (divisor.range.contains(0)) builder.fail_if((divisor.value == 0).in(builder));
  if (divisor.range.contains(-1) && dividend.range.contains(least)) {
    builder.fail_if((divisor.value == -1 && dividend.value == least).in(builder));
  }
}

}  // namespace

Division divide(const Schedule& schedule, Bounded dividend, Bounded divisor) {
  check_division(dividend, divisor);
  if (divisor.range.is_constant()) return divide_by_constant(schedule, dividend, divisor.range.low);
  if (dividend.range.low >= 0 && dividend.range.high < divisor.range.low) return {0, dividend.value};

  const bool narrow = dividend.range.within(fits_32_bits) && divisor.range.within(fits_32_bits);
  // A GPU divides 64-bit Ints by a long routine, but a CPU's scalar unit has an instruction.
  const bool reciprocal_pays =
      prefers_floats(schedule) || (!schedule.device.is_cpu && schedule.device.has_f64 && !narrow &&
                                   dividend.range.within(fits_reciprocal));
  if (!reciprocal_pays) return divide_and_correct(dividend, divisor, narrow ? Scalar::i32 : Scalar::i64);
  const auto in_full = [&] { return divide_and_correct(dividend, divisor, Scalar::i64).quotient; };
  return with_remainder(dividend.value, divisor.value,
                        guarded_quotient(schedule, dividend, divisor, in_full));
}

}  // namespace xetal::codegen::integers
