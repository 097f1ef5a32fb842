#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "ir/kir/kir.h"

namespace xetal::kir {

/// How an op is typed, and whether it is pure: see ops.def.
enum class Rule : uint8_t {
  leaf,
  number,
  integer,
  real,
  bits,
  compare,
  choice,
  convert,
  vector,
  memory,
  control
};

struct OpInfo {
  std::string_view name;
  int operands;  ///< -1 is any number.
  Rule rule;
};

inline constexpr std::array op_table = {
#define XETAL_KIR_OP(name, operands, rule) OpInfo{#name, operands, Rule::rule},
#include "ir/kir/ops.def"
#undef XETAL_KIR_OP
};

constexpr const OpInfo& info(Op op) { return op_table[static_cast<size_t>(op)]; }
constexpr bool is_pure(Op op) { return info(op).rule != Rule::memory && info(op).rule != Rule::control; }

/// What an op's immediate holds.
enum class Immediate : uint8_t { none, bits, memory, number, rarity };
Immediate immediate_of(Op op);

constexpr bool is_real(Scalar type) { return type == Scalar::f32 || type == Scalar::f64; }
/// i1 is not an integer.
constexpr bool is_integer(Scalar type) { return Scalar::i8 <= type && type <= Scalar::i64; }
constexpr int bit_width(Scalar type) {
  return std::array{0, 1, 8, 16, 32, 64, 32, 64}[static_cast<size_t>(type)];
}
constexpr int byte_size(Scalar type) { return (bit_width(type) + 7) / 8; }

std::string_view name_of(Scalar type);
std::string_view name_of(Space space);

/// The low bits in the form that a constant of this type holds: an integer's are sign-extended, an i1's and
/// an f32's are not.
constexpr int64_t canonical_bits(int64_t bits, Scalar type) {
  switch (type) {
    case Scalar::i1: return bits & 1;
    case Scalar::i8: return static_cast<int8_t>(bits);
    case Scalar::i16: return static_cast<int16_t>(bits);
    case Scalar::i32: return static_cast<int32_t>(bits);
    case Scalar::f32: return static_cast<uint32_t>(bits);
    case Scalar::none:
    case Scalar::i64:
    case Scalar::f64: break;
  }
  return bits;
}

/// Between a Float of this type and its bits.
int64_t bits_of_real(double number, Scalar type);
double real_of_bits(int64_t bits, Scalar type);

/// The type of an op whose rule is from `number` to `choice`, or nothing if it cannot take these operands.
std::optional<Type> result_type(Op op, std::span<const Type> operands);
/// Whether `how`, an op with the rule `convert`, goes between these types.
bool can_convert(Op how, Scalar from, Scalar to);

}  // namespace xetal::kir
