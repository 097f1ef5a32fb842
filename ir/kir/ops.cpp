#include "ir/kir/ops.h"

#include <bit>

namespace xetal::kir {

Immediate immediate_of(Op op) {
  if (op == Op::constant) return Immediate::bits;
  if (op == Op::branch) return Immediate::rarity;
  if (op == Op::variable || op == Op::get || op == Op::set) return Immediate::none;
  if (info(op).rule == Rule::memory) return Immediate::memory;
  const bool counts = op == Op::loop || op == Op::lanes || op == Op::call || op == Op::result;
  return counts || info(op).rule == Rule::leaf ? Immediate::number : Immediate::none;
}

std::string_view name_of(Scalar type) {
  constexpr std::string_view names[] = {"none", "i1", "i8", "i16", "i32", "i64", "f32", "f64"};
  return names[static_cast<size_t>(type)];
}

std::string_view name_of(Space space) {
  constexpr std::string_view names[] = {"buffer", "shared", "local", "table"};
  return names[static_cast<size_t>(space)];
}

int64_t bits_of_real(double number, Scalar type) {
  if (type == Scalar::f32) return std::bit_cast<uint32_t>(static_cast<float>(number));
  return std::bit_cast<int64_t>(number);
}

double real_of_bits(int64_t bits, Scalar type) {
  if (type == Scalar::f32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return std::bit_cast<double>(bits);
}

std::optional<Type> result_type(Op op, std::span<const Type> operands) {
  if (operands.empty() || std::ssize(operands) != info(op).operands) return std::nullopt;
  const Type type = operands.back();
  const Type truth = {Scalar::i1, type.lanes};
  const Rule rule = info(op).rule;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i] != (rule == Rule::choice && i == 0 ? truth : type)) return std::nullopt;
  }
  const bool integer = is_integer(type.scalar);
  const bool real = is_real(type.scalar);
  const auto given = [](bool accepted, Type result) {
    return accepted ? std::optional(result) : std::nullopt;
  };
  switch (rule) {
    case Rule::number: return given(integer || real, type);
    case Rule::integer: return given(integer, type);
    case Rule::real: return given(real, type);
    case Rule::bits: return given(integer || type == truth, type);
    case Rule::choice: return given(type.scalar != Scalar::none, type);
    case Rule::compare:
      if (type == truth) return given(op == Op::eq || op == Op::ne, truth);
      return given(integer || (real && op != Op::lt_unsigned), truth);
    case Rule::leaf:
    case Rule::convert:
    case Rule::vector:
    case Rule::memory:
    case Rule::control: break;
  }
  return std::nullopt;
}

bool can_convert(Op how, Scalar from, Scalar to) {
  if (from == Scalar::none || to == Scalar::none) return false;
  if (how == Op::bitcast) return bit_width(from) == bit_width(to);
  if (how == Op::zero_extend) return !is_real(from) && is_integer(to) && bit_width(from) < bit_width(to);
  return how == Op::convert;
}

}  // namespace xetal::kir
