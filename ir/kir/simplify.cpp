#include "ir/kir/simplify.h"

#include <array>
#include <initializer_list>

#include "ir/kir/fold.h"
#include "ir/kir/ops.h"

namespace xetal::kir {
namespace {

using Simpler = std::optional<Value>;

bool commutes(Op op) {
  return op == Op::add || op == Op::mul || op == Op::min || op == Op::max || op == Op::bit_and ||
         op == Op::bit_or || op == Op::bit_xor || op == Op::eq || op == Op::ne;
}

/// Float ops only fold: nearly every identity fails for a NaN or a signed zero.
class Simplifier {
 public:
  explicit Simplifier(Draft& draft) : draft_(draft) {}

  Value write(Op op, Scalar type, std::span<const Value> operands) {
    if (const Simpler folded = constant(op, type, operands)) return *folded;
    if (operands.size() == 2 && !is_real(type_of(operands[0])))
      return binary(op, type, operands[0], operands[1]);
    Simpler simpler;
    if (op == Op::select) simpler = choice(type, operands[0], operands[1], operands[2]);
    if (operands.size() == 1) simpler = unary(op, type, operands[0]);
    return simpler ? *simpler : draft_.pure(op, {type}, operands);
  }

 private:
  Value make(Op op, Scalar type, std::initializer_list<Value> operands) { return write(op, type, operands); }
  Scalar type_of(Value value) const { return draft_[value].type.scalar; }
  Value operand(Value value, size_t number) const { return draft_[value].operands[number]; }

  Simpler constant(Op op, Scalar type, std::span<const Value> operands) {
    std::array<int64_t, 3> bits = {};
    for (size_t i = 0; i < operands.size(); ++i) {
      if (draft_[operands[i]].op != Op::constant) return std::nullopt;
      bits[i] = draft_[operands[i]].immediate;
    }
    const std::optional<int64_t> result = fold(op, type_of(operands.back()), type, bits);
    return result ? Simpler(draft_.constant(*result, type)) : std::nullopt;
  }

  Simpler unary(Op op, Scalar type, Value a) {
    const Op inner = draft_[a].op;
    if ((op == Op::bit_not || op == Op::neg) && inner == op) return operand(a, 0);
    if (op == Op::bitcast && inner == op) return make(op, type, {operand(a, 0)});
    if (info(op).rule == Rule::convert && type_of(a) == type) return a;
    if (op == Op::convert && inner == op && is_widening(a)) return make(op, type, {operand(a, 0)});
    return std::nullopt;
  }

  /// Whether a `convert` gives a wider integer of the same value.
  bool is_widening(Value conversion) const {
    const Scalar from = type_of(operand(conversion, 0));
    const Scalar to = type_of(conversion);
    return !is_real(from) && is_integer(to) && bit_width(from) < bit_width(to);
  }

  Simpler choice(Scalar type, Value condition, Value yes, Value no) {
    if (const std::optional<int64_t> truth = draft_.constant_bits(condition)) return *truth != 0 ? yes : no;
    if (yes == no) return yes;
    if (draft_[condition].op == Op::bit_not) return make(Op::select, type, {operand(condition, 0), no, yes});
    if (type != Scalar::i1) return std::nullopt;
    if (draft_.constant_bits(yes) == 1) return make(Op::bit_or, type, {condition, no});
    if (draft_.constant_bits(no) == 0) return make(Op::bit_and, type, {condition, yes});
    if (draft_.constant_bits(yes) == 0)
      return make(Op::bit_and, type, {make(Op::bit_not, type, {condition}), no});
    return std::nullopt;
  }

  Value binary(Op op, Scalar type, Value a, Value b) {
    // One order for each pair, with a constant last, so that both spellings are shared.
    if (commutes(op) && !draft_.constant_bits(b) && (draft_.constant_bits(a) || b < a)) std::swap(a, b);
    Simpler simpler;
    if (a == b) simpler = with_itself(op, type, a);
    if (const std::optional<int64_t> bits = draft_.constant_bits(b))
      simpler = with_constant(op, type, a, *bits);
    if (op == Op::sub && draft_[a].op == Op::add) {
      if (operand(a, 0) == b) return operand(a, 1);
      if (operand(a, 1) == b) return operand(a, 0);
    }
    if (!simpler && (op == Op::lt || op == Op::le || op == Op::eq || op == Op::ne))
      simpler = narrow_comparison(op, a, b);
    return simpler ? *simpler : draft_.pure(op, {type}, std::array{a, b});
  }

  /// Compares a widened integer with a constant at its own width. Mesa 22 does so too, and gets it wrong.
  Simpler narrow_comparison(Op op, Value a, Value b) {
    const bool is_constant_last = draft_.constant_bits(b).has_value();
    const Value wide = is_constant_last ? a : b;
    const std::optional<int64_t> number = draft_.constant_bits(is_constant_last ? b : a);
    if (!number || draft_[wide].op != Op::convert || !is_widening(wide)) return std::nullopt;
    const auto compare = [&](Value variable, Scalar type) {
      const Value constant = draft_.constant(*number, type);
      return is_constant_last ? make(op, Scalar::i1, {variable, constant})
                              : make(op, Scalar::i1, {constant, variable});
    };
    const Scalar narrow = type_of(operand(wide, 0));
    if (narrow == Scalar::i1) return std::nullopt;
    if (canonical_bits(*number, narrow) == *number) return compare(operand(wide, 0), narrow);
    // The constant is beyond every narrow value, so any of them gives the answer.
    return compare(draft_.constant(0, type_of(wide)), type_of(wide));
  }

  Simpler with_itself(Op op, Scalar type, Value a) {
    switch (op) {
      case Op::min:
      case Op::max:
      case Op::bit_and:
      case Op::bit_or: return a;
      case Op::sub:
      case Op::bit_xor:
      case Op::ne:
      case Op::lt:
      case Op::lt_unsigned: return draft_.constant(0, type);
      case Op::eq:
      case Op::le: return draft_.constant(1, type);
      default: return std::nullopt;
    }
  }

  Simpler with_constant(Op op, Scalar type, Value a, int64_t number) {
    const bool all_ones = number == canonical_bits(-1, type);
    const auto identity = [&](bool holds) { return holds ? Simpler(a) : std::nullopt; };
    switch (op) {
      case Op::add: return number == 0 ? a : regrouped(op, type, a, number);
      case Op::sub: return make(Op::add, type, {a, draft_.constant(-static_cast<uint64_t>(number), type)});
      case Op::mul:
        if (number == 0) return draft_.constant(0, type);
        return number == 1 ? a : regrouped(op, type, a, number);
      case Op::div: return identity(number == 1);
      case Op::rem: return number == 1 ? Simpler(draft_.constant(0, type)) : std::nullopt;
      case Op::bit_and: return number == 0 ? draft_.constant(0, type) : identity(all_ones);
      case Op::bit_or: return all_ones ? draft_.constant(-1, type) : identity(number == 0);
      case Op::bit_xor: return all_ones ? make(Op::bit_not, type, {a}) : identity(number == 0);
      case Op::shift_left:
      case Op::shift_right:
      case Op::shift_right_unsigned: return identity(number == 0);
      case Op::eq:
      case Op::ne: return truth_test(a, (op == Op::eq) == (number == 1), number);
      default: return std::nullopt;
    }
  }

  /// (x + 1) + 2 is x + 3, and likewise for products.
  Simpler regrouped(Op op, Scalar type, Value a, int64_t number) {
    if (draft_[a].op != op || !draft_.constant_bits(operand(a, 1))) return std::nullopt;
    const Value both = make(op, type, {operand(a, 1), draft_.constant(number, type)});
    return make(op, type, {operand(a, 0), both});
  }

  /// A comparison of an i1, perhaps widened, with 0 or 1 is that i1 or its opposite.
  Simpler truth_test(Value a, bool same, int64_t number) {
    if (draft_[a].op == Op::convert) a = operand(a, 0);
    if (type_of(a) != Scalar::i1 || (number != 0 && number != 1)) return std::nullopt;
    return same ? a : make(Op::bit_not, Scalar::i1, {a});
  }

  Draft& draft_;
};

}  // namespace

Value write_simplified(Draft& draft, Op op, Scalar type, std::span<const Value> operands) {
  return Simplifier(draft).write(op, type, operands);
}

}  // namespace xetal::kir
