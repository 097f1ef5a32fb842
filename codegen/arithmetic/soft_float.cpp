#include "codegen/arithmetic/soft_float.h"

namespace xetal::codegen::soft {
namespace {

using namespace terms;

struct Format {
  int fraction_bits;
  int bias;

  [[nodiscard]] constexpr int64_t unit() const { return int64_t{1} << fraction_bits; }
  [[nodiscard]] constexpr int64_t infinity() const { return (2 * bias + 1) * unit(); }
  [[nodiscard]] constexpr int64_t not_a_number() const { return infinity() + unit() / 2; }
};

constexpr Format binary64 = {52, 1023};
constexpr Format binary32 = {23, 127};
constexpr int64_t infinity = binary64.infinity();
constexpr int64_t not_a_number = binary64.not_a_number();
constexpr int64_t one = binary64.bias * binary64.unit();

/// significand * 2^(exponent - 62), where the significand is not negative. Its last bit is sticky: it is set
/// if anything was lost below it, which is all that rounding needs to know.
struct Number {
  Int significand;
  Int exponent;
};

Int sign_of(Int a) { return a & INT64_MIN; }
Bool is_nan(Int a) { return magnitude(a) > infinity; }
Bool is_finite(Int a) { return magnitude(a) < infinity; }
Bool is_zero(Int a) { return magnitude(a) == 0; }
Int count(Bool truth) { return convert<Scalar::i64>(truth); }
Int unsigned_right(Int a, Int places) { return shift_right_unsigned(a, places); }
/// How far left a number must move to have bit 62 as its highest.
Int room_above(Int n) { return write<Int>(Op::leading_zeros, n | 1) - 1; }

/// For a number that is not negative, and any count that is not.
Int shifted_right(Int n, Int places) {
  places = min(places, 63);
  const Int kept = n >> places;
  return kept | count((kept << places) != n);
}

Number fields(Int size, Format format = binary64) {
  const Int exponent = max(size >> format.fraction_bits, 1);
  const Int significand = size - ((exponent - 1) << format.fraction_bits);
  return {significand << (62 - format.fraction_bits), exponent - format.bias};
}

Number normalised(Number x) {
  const Int room = room_above(x.significand);
  return {x.significand << room, x.exponent - room};
}

Number unpacked(Int a) { return normalised(fields(magnitude(a))); }

/// The magnitude nearest to a number that is normalised or zero. A carry out of the significand runs on into
/// the exponent, which is right from the subnormals up to infinity.
Int packed(Number x, Format format = binary64) {
  const int dropped = 62 - format.fraction_bits;
  const Int exponent = x.exponent + (format.bias - 1);
  const Int significand = shifted_right(x.significand, max(-exponent, 0));
  const Int nudge = ((significand >> dropped) & 1) + ((int64_t{1} << (dropped - 1)) - 1);
  const Int bits = (max(exponent, 0) << format.fraction_bits) + unsigned_right(significand + nudge, dropped);
  return select(x.significand == 0, 0, select(exponent < 2 * format.bias, bits, format.infinity()));
}

/// The magnitude of a product, one of whose factors is not finite.
Int special_product(Int a, Int b) {
  return select(is_zero(a) || is_zero(b), not_a_number, max(magnitude(a), magnitude(b)));
}

/// A 128-bit integer.
struct Wide {
  Int high;
  Int low;
};

Wide choose(Bool condition, Wide yes, Wide no) {
  return {select(condition, yes.high, no.high), select(condition, yes.low, no.low)};
}

Wide negated_if(Bool condition, Wide n) {
  return choose(condition, {-n.high - count(n.low != 0), -n.low}, n);
}

Wide shifted_right(Wide n, Int places) {
  n = choose(places > 63, {0, n.high | count(n.low != 0)}, n);
  places = min(places, 127) & 63;
  const Int kept = unsigned_right(n.low, places);
  const Int moved = (n.high << 1) << (63 - places);
  return {n.high >> places, moved | kept | count((kept << places) != n.low)};
}

/// The number whose significand is `n.high`, with `n.low` as further places.
Number normalised(Wide n, Int exponent) {
  const Bool is_short = n.high == 0;
  n = choose(is_short, {unsigned_right(n.low, 1), n.low << 63}, n);
  const Int room = room_above(n.high);
  const Int moved = unsigned_right(unsigned_right(n.low, 1), 63 - room);
  return {(n.high << room) | moved | count((n.low << room) != 0),
          exponent - room - select(is_short, Int(63), Int(0))};
}

/// An integer that orders as the Float does, unless that is a NaN.
Int rank_of(Int a) { return select(a < 0, -magnitude(a), a); }

}  // namespace

Int negate(Int a) { return a ^ INT64_MIN; }
Int magnitude(Int a) { return a & INT64_MAX; }

Int add(Int a, Int b) {
  const Int larger = select(magnitude(a) < magnitude(b), b, a);
  const Number x = fields(magnitude(larger));
  const Number y = fields(min(magnitude(a), magnitude(b)));
  const Int aligned = shifted_right(y.significand, x.exponent - y.exponent + 1);
  const Int sum = (x.significand >> 1) + select((a ^ b) < 0, -aligned, aligned);
  const Int finite = packed(normalised({sum, x.exponent + 1})) | sign_of(select(sum == 0, a & b, larger));
  return select(is_finite(larger), finite, select(a == negate(b), not_a_number, larger));
}

Int multiply(Int a, Int b) {
  const Number x = unpacked(a);
  const Number y = unpacked(b);
  const Int doubled = x.significand << 1;
  const Int product = multiply_high_unsigned(doubled, y.significand) | count(doubled * y.significand != 0);
  const Int finite = packed(normalised({product, x.exponent + y.exponent + 1}));
  return select(is_finite(a) && is_finite(b), finite, special_product(a, b)) | sign_of(a ^ b);
}

Int multiply_add(Int a, Int b, Int c) {
  constexpr int below_all = -4096;
  const Number x = unpacked(a);
  const Number y = unpacked(b);
  const Number z = unpacked(c);
  // Both terms are below 2^126, and end in enough zeros that a shift loses nothing where they may cancel.
  const Wide product = {multiply_high_unsigned(x.significand, y.significand), x.significand * y.significand};
  const Wide addend = {z.significand >> 1, 0};
  const Int of_product = select(is_zero(a) || is_zero(b), below_all, x.exponent + y.exponent + 2);
  const Int of_addend = select(is_zero(c), below_all, z.exponent + 1);

  const Bool addend_leads = of_product < of_addend;
  const Wide leading = choose(addend_leads, addend, product);
  const Wide aligned = shifted_right(choose(addend_leads, product, addend), abs(of_product - of_addend));
  const Wide trailing = negated_if((a ^ b ^ c) < 0, aligned);
  const Int low = leading.low + trailing.low;
  const Int high = leading.high + trailing.high + count(below_unsigned(low, leading.low));
  const Number sum = normalised(negated_if(high < 0, {high, low}), max(of_product, of_addend));
  const Int sign = select(sum.significand == 0, (a ^ b) & c, select(addend_leads, c, a ^ b) ^ high);
  const Int usual = select(is_finite(c), packed(sum) | sign_of(sign), c);

  const Int special = special_product(a, b) | sign_of(a ^ b);
  return select(is_finite(a) && is_finite(b), usual,
                select(is_nan(c) || c == negate(special), not_a_number, special));
}

/// Newton's method finds the reciprocal to 58 bits, and the remainder settles the quotient's last.
Int divide(Int a, Int b) {
  const Number x = unpacked(a);
  const Number y = unpacked(b);
  const Int doubling = count(x.significand < y.significand);
  const Int dividend = x.significand << doubling;

  // The divisor is from 1/2 to 1 with 64 places, and its inverse has 62.
  constexpr uint64_t seventeenth = (uint64_t{1} << 62) / 17;
  const Int divisor = y.significand << 1;
  Int inverse = 48 * seventeenth - multiply_high_unsigned(divisor, 32 * seventeenth);
  for (int step = 0; step < 4; ++step)
    inverse = multiply_high_unsigned(inverse, INT64_MIN - multiply_high_unsigned(divisor, inverse)) << 2;

  // To 54 places: right, or too small by one.
  const Int estimate = (multiply_high_unsigned(dividend, inverse) - 64) >> 7;
  const Int step = y.significand >> 10;
  const Int remainder = (dividend << 44) - estimate * step;
  const Int quotient = estimate + count(remainder >= step);
  const Int significand = (quotient << 8) | count(remainder != 0 && remainder != step);
  const Int usual = packed({significand, x.exponent - y.exponent - doubling});

  const Bool is_huge = !is_finite(a) || is_zero(b);
  const Bool vanishes = is_zero(a) || !is_finite(b);
  const Bool is_undefined = is_nan(a) || is_nan(b) || (is_huge && vanishes);
  return select(is_undefined, not_a_number, select(is_huge, infinity, select(vanishes, 0, usual))) |
         sign_of(a ^ b);
}

/// As `divide`, from the reciprocal of the root.
Int square_root(Int a) {
  const Number x = unpacked(a);
  // The square is from 1 to 4 with 62 places, and the inverse of its root has 63.
  const Int square = x.significand << (x.exponent & 1);
  Int inverse = static_cast<uint64_t>(1.066 * 0x1p63) -
                multiply_high_unsigned(square, static_cast<uint64_t>(0.152 * 0x1p65));
  for (int step = 0; step < 5; ++step) {
    const Int nearly_one = multiply_high_unsigned(multiply_high_unsigned(square, inverse), inverse);
    inverse = multiply_high_unsigned(inverse, ((int64_t{3} << 60) - nearly_one) << 2) << 1;
  }

  const Int estimate = (multiply_high_unsigned(square, inverse) - 64) >> 7;
  const Int step = (estimate << 1) + 1;
  const Int remainder = (square << 46) - estimate * estimate;
  const Int root = estimate + count(remainder >= step);
  const Int usual = packed({(root << 8) | count(remainder != 0 && remainder != step), x.exponent >> 1});
  return select(is_zero(a) || a >= infinity, a, select(a < 0, not_a_number, usual));
}

Int whole(Op how, Int a) {
  const Int size = magnitude(a);
  const Int fraction = (binary64.unit() - 1) >> min(max((size >> 52) - binary64.bias, 0), 52);
  const Bool goes_outwards = how == Op::floor ? a < 0 : a >= 0;
  const Int nudge = how == Op::round ? ((fraction + count((size & (fraction + 1)) != 0)) >> 1)
                                     : select(goes_outwards, fraction, 0);
  const Bool reaches_one = how == Op::round ? size > one - binary64.unit() : goes_outwards && size != 0;
  return select(size < one, select(reaches_one, Int(one), Int(0)), (size + nudge) & (fraction ^ -1)) |
         sign_of(a);
}

Bool compare(Op how, Int a, Int b) {
  if (how == Op::ne) return !compare(Op::eq, a, b);
  return write<Bool>(how, rank_of(a), rank_of(b)) && !is_nan(a) && !is_nan(b);
}

Int from_integer(Int n) {
  // Only the least Int has a magnitude that takes all 64 bits.
  const Int excess = count(n == INT64_MIN);
  return packed(normalised({unsigned_right(abs(n), excess), excess + 62})) | sign_of(n);
}

Int to_integer(Int a) {
  const Number x = fields(magnitude(a));
  const Int size = x.significand >> min(max(62 - x.exponent, 0), 63);
  return select(a < 0, -size, size);
}

Int from_single(Int single) {
  const Int size = single & INT32_MAX;
  const Number x = normalised(fields(size, binary32));
  const Int usual = ((x.exponent + (binary64.bias - 1)) << 52) + (x.significand >> 10);
  return select(size == 0, 0, select(size < binary32.infinity(), usual, (size << 29) | infinity)) |
         sign_of(single << 32);
}

Int to_single(Int a) {
  return select(is_nan(a), binary32.not_a_number(), packed(unpacked(a), binary32)) | (sign_of(a) >> 32);
}

}  // namespace xetal::codegen::soft
