#pragma once

#include <bit>
#include <concepts>
#include <span>
#include <tuple>

#include "ir/kir/builder.h"

/// Kernel IR values under C++'s operators, so that a formula reads as one.
namespace xetal::codegen::terms {

using kir::Op;
using kir::Scalar;

/// A value of a kernel, or a literal, which joins the kernel of whatever it is combined with. Integers wrap,
/// and `&&` and `||` evaluate both sides.
template <Scalar type>
class Term {
 public:
  Term(kir::Builder& builder, kir::Value value) : builder_(&builder), value_(value) {}
  Term(std::integral auto literal)
    requires(type != Scalar::f64)
      : literal_(static_cast<int64_t>(literal)) {}
  Term(std::same_as<double> auto literal)
    requires(type == Scalar::f64)
      : literal_(std::bit_cast<int64_t>(literal)) {}

  /// Null for a literal.
  [[nodiscard]] kir::Builder* builder() const { return builder_; }
  [[nodiscard]] kir::Value in(kir::Builder& builder) const {
    if (builder_) return value_;
    return type == Scalar::f64 ? builder.real(std::bit_cast<double>(literal_))
                               : builder.integer(literal_, type);
  }

 private:
  kir::Builder* builder_ = nullptr;
  kir::Value value_{};
  int64_t literal_ = 0;
};

using Bool = Term<Scalar::i1>;
using Int = Term<Scalar::i64>;
using Real = Term<Scalar::f64>;

/// The builder of the first term that is not a literal. There must be one.
kir::Builder& builder_among(std::initializer_list<kir::Builder*> builders);

template <class Result, class... Terms>
Result write(Op op, Terms... operands) {
  kir::Builder& builder = builder_among({operands.builder()...});
  return {builder, builder.op(op, {operands.in(builder)...})};
}

template <Scalar to, Scalar from>
Term<to> convert(Term<from> x, Op how = Op::convert) {
  kir::Builder& builder = builder_among({x.builder()});
  return {builder, builder.convert(x.in(builder), to, how)};
}

#define XETAL_NUMBER_OPERATORS(T)                                        \
  inline T operator+(T a, T b) { return write<T>(Op::add, a, b); }       \
  inline T operator-(T a, T b) { return write<T>(Op::sub, a, b); }       \
  inline T operator*(T a, T b) { return write<T>(Op::mul, a, b); }       \
  inline T operator-(T a) { return write<T>(Op::neg, a); }               \
  inline T abs(T a) { return write<T>(Op::abs, a); }                     \
  inline Bool operator==(T a, T b) { return write<Bool>(Op::eq, a, b); } \
  inline Bool operator!=(T a, T b) { return write<Bool>(Op::ne, a, b); } \
  inline Bool operator<(T a, T b) { return write<Bool>(Op::lt, a, b); }  \
  inline Bool operator<=(T a, T b) { return write<Bool>(Op::le, a, b); } \
  inline Bool operator>(T a, T b) { return b < a; }                      \
  inline Bool operator>=(T a, T b) { return b <= a; }                    \
  inline T select(Bool condition, T yes, T no) { return write<T>(Op::select, condition, yes, no); }
XETAL_NUMBER_OPERATORS(Int)
XETAL_NUMBER_OPERATORS(Real)
#undef XETAL_NUMBER_OPERATORS

inline Bool operator!(Bool a) { return write<Bool>(Op::bit_not, a); }
inline Bool operator&&(Bool a, Bool b) { return write<Bool>(Op::bit_and, a, b); }
inline Bool operator||(Bool a, Bool b) { return write<Bool>(Op::bit_or, a, b); }
inline Bool differ(Bool a, Bool b) { return write<Bool>(Op::bit_xor, a, b); }

inline Int operator&(Int a, Int b) { return write<Int>(Op::bit_and, a, b); }
inline Int operator|(Int a, Int b) { return write<Int>(Op::bit_or, a, b); }
inline Int operator^(Int a, Int b) { return write<Int>(Op::bit_xor, a, b); }
inline Int operator<<(Int a, Int count) { return write<Int>(Op::shift_left, a, count); }
inline Int operator>>(Int a, Int count) { return write<Int>(Op::shift_right, a, count); }
inline Int shift_right_unsigned(Int a, Int count) { return write<Int>(Op::shift_right_unsigned, a, count); }
inline Int multiply_high_unsigned(Int a, Int b) { return write<Int>(Op::mul_high_unsigned, a, b); }
inline Bool below_unsigned(Int a, Int b) { return write<Bool>(Op::lt_unsigned, a, b); }
inline Int min(Int a, Int b) { return write<Int>(Op::min, a, b); }
inline Int max(Int a, Int b) { return write<Int>(Op::max, a, b); }

inline Real operator/(Real a, Real b) { return write<Real>(Op::div, a, b); }
inline Real sqrt(Real a) { return write<Real>(Op::sqrt, a); }
inline Real floor(Real a) { return write<Real>(Op::floor, a); }
inline Real ceil(Real a) { return write<Real>(Op::ceil, a); }
inline Real fma(Real a, Real b, Real c) { return write<Real>(Op::fma, a, b, c); }
inline Int bits_of(Real a) { return convert<Scalar::i64>(a, Op::bitcast); }
inline Real from_bits(Int a) { return convert<Scalar::f64>(a, Op::bitcast); }

/// The index must be in range in every lane.
Real lookup(std::span<const double> table, Int index);
Int lookup(std::span<const uint64_t> table, Int index);

/// Replaces a `std::tie` of terms where the condition holds. Vector code skips `rare` when no lane needs it.
template <Scalar... types>
void when(Bool condition, std::tuple<Term<types>&...> usual, const auto& rare) {
  kir::Builder& builder = builder_among({condition.builder()});
  if (const auto known = builder.constant_bits(condition.in(builder))) {
    if (*known) usual = rare();
    return;
  }
  [&]<size_t... i>(std::index_sequence<i...>) {
    const kir::Value variables[] = {builder.variable(std::get<i>(usual).in(builder))...};
    builder.rarely(condition.in(builder), [&] {
      const std::tuple<Term<types>...> replacements = rare();
      (builder.set(variables[i], std::get<i>(replacements).in(builder)), ...);
    });
    ((std::get<i>(usual) = {builder, builder.get(variables[i])}), ...);
  }(std::make_index_sequence<sizeof...(types)>());
}

template <Scalar type>
void when(Bool condition, Term<type>& usual, const auto& rare) {
  when(condition, std::tie(usual), [&] { return std::tuple(rare()); });
}

}  // namespace xetal::codegen::terms
