#pragma once

#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <span>

/// Note: one definition, two readings.
///
/// Each elementary function is a template over its type of Float. With `double` it computes, by the
/// operations below. With a kernel's terms (codegen/arithmetic/terms.h), which offer the same operations, it
/// writes kernel IR. So a definition may not branch on a value: it uses `select`, or `when` for rare work.
/// Every step must be harmless on any input, NaN included, and a table's index must always be in range.
namespace xetal::numerics::generic {

/// A signed 64-bit integer that wraps, as a kernel's does.
class Word {
 public:
  Word(std::integral auto n) : bits_(static_cast<uint64_t>(n)) {}
  [[nodiscard]] uint64_t bits() const { return bits_; }

  friend Word operator+(Word a, Word b) { return a.bits_ + b.bits_; }
  friend Word operator-(Word a, Word b) { return a.bits_ - b.bits_; }
  friend Word operator*(Word a, Word b) { return a.bits_ * b.bits_; }
  friend Word operator&(Word a, Word b) { return a.bits_ & b.bits_; }
  friend Word operator|(Word a, Word b) { return a.bits_ | b.bits_; }
  friend Word operator^(Word a, Word b) { return a.bits_ ^ b.bits_; }
  friend Word operator<<(Word a, Word count) { return a.bits_ << count.bits_; }
  friend Word operator>>(Word a, Word count) { return static_cast<int64_t>(a.bits_) >> count.bits_; }
  friend bool operator==(Word a, Word b) = default;
  friend bool operator<(Word a, Word b) {
    return static_cast<int64_t>(a.bits_) < static_cast<int64_t>(b.bits_);
  }

 private:
  uint64_t bits_;
};

inline Word min(Word a, Word b) { return a < b ? a : b; }
inline Word max(Word a, Word b) { return a < b ? b : a; }
inline bool below_unsigned(Word a, Word b) { return a.bits() < b.bits(); }
inline Word shift_right_unsigned(Word a, Word count) { return a.bits() >> count.bits(); }
inline Word multiply_high_unsigned(Word a, Word b) {
  return static_cast<uint64_t>(static_cast<unsigned __int128>(a.bits()) * b.bits() >> 64);
}

inline Word bits_of(double x) { return std::bit_cast<uint64_t>(x); }
inline double from_bits(Word bits) { return std::bit_cast<double>(bits.bits()); }
inline double lookup(std::span<const double> table, Word index) { return table[index.bits()]; }
inline Word lookup(std::span<const uint64_t> table, Word index) { return table[index.bits()]; }

using std::abs;
using std::floor;
using std::sqrt;

template <class T>
T select(bool condition, T yes, T no) {
  return condition ? yes : no;
}

/// Replaces `usual`, a variable or a `std::tie` of several, where the condition holds.
void when(bool condition, auto&& usual, const auto& rare) {
  if (condition) usual = rare();
}

#if defined(__x86_64__) && !defined(__FMA__)
inline bool host_has_fma() { return __builtin_cpu_supports("fma"); }
/// Only if `host_has_fma`. The compiler would call the C library, as the baseline x86-64 lacks the
/// instruction.
inline double fma(double a, double b, double c) {
  asm volatile("vfmadd231sd %2, %1, %0" : "+x"(c) : "x"(a), "x"(b));
  return c;
}
#else
inline bool host_has_fma() { return true; }
using std::fma;
#endif

}  // namespace xetal::numerics::generic
