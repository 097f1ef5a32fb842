// From an opcode to its semantics. An opcode is known only if every one of its modifiers is, so that those
// whose bits the manual leaves open (`.approx`, `.ftz`, a Float product that may be fused) are refused.

#include <cstdio>
#include <optional>

#include "tests/simulators/cuda/semantics.h"

namespace simulator {
namespace {

using Bits = uint64_t;

struct Type {
  char kind = 0;  ///< b, s, u, f, or p for a predicate.
  int bits = 0;
};

enum class ShuffleMode : uint8_t { up, down, butterfly, index };

/// Operands: the result, whether its source was in range, the value, the lane, the bounds, the members.
void shuffle(const Instruction& instruction, Warp& warp, Mask lanes) {
  const auto operand = [&](int i) -> Register& { return warp.registers[instruction.operands[i]]; };
  const auto mode = static_cast<ShuffleMode>(instruction.immediate);
  const Register values = operand(2);
  ++warp.counters.shuffles;
  for_each_lane(lanes, [&](int lane) {
    const int b = operand(3)[lane] & 31, clamp = operand(4)[lane] & 31, segment = operand(4)[lane] >> 8 & 31;
    const int limit = (lane & segment) | (clamp & ~segment);
    int source = mode == ShuffleMode::up          ? lane - b
                 : mode == ShuffleMode::down      ? lane + b
                 : mode == ShuffleMode::butterfly ? lane ^ b
                                                  : (lane & segment) | (b & ~segment);
    const bool is_in_range = mode == ShuffleMode::up ? source >= limit : source <= limit;
    if (!is_in_range) source = lane;
    if (!(lanes >> source & 1))
      throw Refusal{illegal_instruction, "a shuffle reads a lane that takes no part"};
    operand(0)[lane] = values[source];
    operand(1)[lane] = is_in_range;
  });
}

/// Operands: the result, the address. Its items are bytes.
void load_parameter(const Instruction& instruction, Warp& warp, Mask lanes) {
  const std::vector<Kernel::Parameter>& parameters = warp.kernel.parameters;
  for_each_lane(lanes, [&](int lane) {
    const Bits address = warp.registers[instruction.operands[1]][lane] + instruction.immediate;
    const Bits slot = (address >> variable_bits) - 1, offset = address & low_bits(variable_bits);
    if (slot >= parameters.size() || offset + instruction.items > parameters[slot].size)
      refuse_access(illegal_address, address, instruction.items);
    warp.registers[instruction.operands[0]][lane] = warp.registers[parameters[slot].home][lane] >> 8 * offset;
  });
}

template <typename... Sources, typename Function>
Semantics of(Function /*function*/) {
  return lanewise<Function, Sources...>;
}

/// Each calls `choose` with a value of the host's type for `type`, and gives null if it has none.
template <typename Choose>
Semantics by_integer(Type type, Choose choose) {
  const bool is_signed = type.kind == 's';
  if (type.kind == 'f') return nullptr;
  if (type.bits == 16) return is_signed ? choose(int16_t()) : choose(uint16_t());
  if (type.bits == 32) return is_signed ? choose(int32_t()) : choose(uint32_t());
  if (type.bits == 64) return is_signed ? choose(int64_t()) : choose(uint64_t());
  return nullptr;
}

template <typename Choose>
Semantics by_real(Type type, Choose choose) {
  return type.kind != 'f' ? nullptr : type.bits == 32 ? choose(float()) : choose(double());
}

template <typename Choose>
Semantics by_number(Type type, Choose choose) {
  return type.kind == 'f' ? by_real(type, choose) : by_integer(type, choose);
}

/// For what only moves bits.
template <typename Choose>
Semantics by_size(Type type, Choose choose) {
  if (type.bits == 8) return type.kind == 's' ? choose(int8_t()) : choose(uint8_t());
  return by_integer({type.kind == 's' ? 's' : 'u', type.bits}, choose);
}

Semantics extend(Type type) {
  return by_size(type, []<typename T>(T) { return of<T>([](T a) { return a; }); });
}

Semantics copy() { return extend({'b', 64}); }
Semantics add() { return of<Bits, Bits>(std::plus()); }
Semantics negate_predicate() {
  return of<Bits>([](Bits a) { return ~a & 1; });
}

class Decoder {
 public:
  Decoder(Kernel& kernel, std::string_view opcode, std::span<const Operand> operands,
          const Instruction& common)
      : kernel_(kernel), opcode_(opcode), operands_(operands), common_(common) {
    name_ = opcode.substr(0, opcode.find('.'));
    for (std::string_view rest = opcode.substr(name_.size()); !rest.empty();) {
      const std::string_view word = rest.substr(1, rest.find('.', 1) - 1);
      rest.remove_prefix(word.size() + 1);
      const int bits = word.empty() ? 0 : std::atoi(std::string(word.substr(1)).c_str());
      if (word == "pred") {
        types_.push_back({'p', 1});
      } else if (std::has_single_bit(unsigned(bits)) && bits <= 64 && std::strchr("bsuf", word[0]) &&
                 bits >= (word[0] == 'f' ? 32 : 8)) {
        types_.push_back({word[0], bits});
      } else {
        modifiers_.push_back(word);
      }
    }
    if (!types_.empty()) type_ = types_.back();
  }

  void decode() {
    if (name_ == "ld" || name_ == "st") {
      access();
    } else if (name_ == "atom" || name_ == "red") {
      atomic();
    } else if (name_ == "mov") {
      move();
    } else if (name_ == "cvt") {
      convert();
    } else if (name_ == "cvta") {
      convert_address();
    } else if (name_ == "setp") {
      set_predicate();
    } else if (name_ == "shfl") {
      exchange();
    } else if (types_.empty()) {
      control();
    } else {
      arithmetic();
    }
    require(modifiers_.empty());
  }

 private:
  struct Operation {
    Semantics semantics = nullptr;
    size_t sources = 0;
  };

  void require(bool holds) const {
    if (!holds) throw Refusal{invalid_ptx, "`" + std::string(opcode_) + "` is not known with these operands"};
  }

  bool take(std::string_view modifier) { return std::erase(modifiers_, modifier) > 0; }

  [[nodiscard]] const Operand& operand(size_t i) const {
    require(i < operands_.size());
    return operands_[i];
  }

  [[nodiscard]] RegisterId single(size_t i) const {
    require(operand(i).registers.size() == 1 && !operand(i).is_address && !operand(i).is_negated);
    return operand(i).registers[0];
  }

  /// The `p` of `d|p`.
  [[nodiscard]] RegisterId second_result() const {
    return operand(0).registers.size() > 1 ? operand(0).registers[1] : no_register;
  }

  Instruction& emit(Semantics semantics, std::array<RegisterId, 6> operands) {
    require(semantics != nullptr);
    Instruction& instruction = kernel_.code.emplace_back(common_);
    instruction.execute = semantics;
    instruction.operands = operands;
    return instruction;
  }

  void control() {
    const bool is_barrier = (name_ == "bar" || name_ == "barrier") && take("sync");
    take("aligned");
    require(is_barrier ? operands_.size() == 1 && single(0) == kernel_.constant(0)
                       : name_ == "ret" || name_ == "exit");
    kernel_.code.emplace_back(common_).flow = is_barrier ? Flow::barrier : Flow::exit;
  }

  void exchange() {
    require(take("sync") && type_.bits == 32);
    const ShuffleMode mode = take("up")     ? ShuffleMode::up
                             : take("down") ? ShuffleMode::down
                             : take("bfly") ? ShuffleMode::butterfly
                                            : (require(take("idx")), ShuffleMode::index);
    Instruction& instruction =
        emit(shuffle, {operand(0).registers[0], second_result(), single(1), single(2), single(3), single(4)});
    instruction.immediate = static_cast<int64_t>(mode);
    instruction.flow = Flow::collective;
  }

  // ---- Memory ----

  Space take_space() {
    if (take("global")) return Space::global;
    return take("shared") ? Space::shared : take("local") ? Space::local : Space::generic;
  }

  Instruction& emit_access(Semantics semantics, const Operand& address, std::span<const RegisterId> items) {
    require(address.is_address && items.size() <= 4);
    Instruction& instruction = emit(semantics, {address.registers[0]});
    std::ranges::copy(items, instruction.operands.begin() + 1);
    instruction.immediate = address.offset;
    instruction.space = take_space();
    return instruction;
  }

  void access() {
    const bool is_store = name_ == "st";
    const Operand& address = operand(is_store ? 0 : 1);
    const std::vector<RegisterId>& items = operand(is_store ? 1 : 0).registers;
    require(items.size() == (take("v4") ? 4 : take("v2") ? 2 : 1) && items.size() * type_.bits <= 128);
    if (!is_store && take("param")) {
      require(address.is_address && items.size() == 1);
      Instruction& load = emit(load_parameter, {items[0], address.registers[0]});
      load.immediate = address.offset;
      load.items = type_.bits / 8;
      if (type_.bits < 64) emit(extend(type_), {items[0], items[0]});
      return;
    }
    take("nc");
    Instruction& instruction = emit_access(
        by_size(type_, [&]<typename T>(T) { return is_store ? transfer<T, true> : transfer<T, false>; }),
        address, items);
    instruction.items = items.size();
    if (take("volatile") && !is_store) instruction.flow = Flow::poll;
  }

  void atomic() {
    for (const std::string_view order : {"relaxed", "cta", "gpu", "sys"}) take(order);
    const size_t first = name_ == "atom" ? 1 : 0;
    const Semantics semantics = by_integer(type_, [&]<typename T>(T) -> Semantics {
      if (take("or")) return atomically<std::bit_or<T>, T>;
      if (take("add")) return atomically<decltype([](T a, T b) { return widen(a) + widen(b); }), T>;
      return take("max") ? atomically<decltype([](T a, T b) { return std::max(a, b); }), T> : nullptr;
    });
    emit_access(semantics, operand(first), std::array{first ? single(0) : no_register, single(first + 1)});
  }

  void convert_address() {
    const bool is_from_generic = take("to");
    const Space space = take_space();
    require(space != Space::generic && type_.bits == 64);
    const Bits window = space == Space::shared ? shared_window : space == Space::local ? local_window : 0;
    emit(add(), {single(0), single(1), kernel_.constant(is_from_generic ? -window : window)});
  }

  // ---- Moves and conversions ----

  void unpack(RegisterId whole, std::span<const RegisterId> parts, int bits) {
    for (size_t i = 0; i < parts.size(); ++i) {
      emit(of<Bits, uint8_t, uint8_t>([](auto... x) { return extract_field(x...); }),
           {parts[i], whole, kernel_.constant(i * bits), kernel_.constant(bits)});
    }
  }

  static Semantics insertion() {
    return of<Bits, Bits, uint8_t, uint8_t>([](auto... x) { return insert_field(x...); });
  }

  void move() {
    const std::vector<RegisterId>& to = operand(0).registers;
    const std::vector<RegisterId>& from = operand(1).registers;
    const int part = type_.bits / static_cast<int>(std::max(to.size(), from.size()));
    if (to.size() > 1) return unpack(single(1), to, part);
    emit(copy(), {to[0], from[0]});
    for (size_t i = 1; i < from.size(); ++i)
      emit(insertion(), {to[0], from[i], to[0], kernel_.constant(i * part), kernel_.constant(part)});
  }

  Semantics take_rounding_to_whole() {
    return by_real(type_, [&]<typename T>(T) -> Semantics {
      if (take("rni")) return of<T>([](T a) { return std::nearbyint(a); });
      if (take("rzi")) return of<T>([](T a) { return std::trunc(a); });
      if (take("rmi")) return of<T>([](T a) { return std::floor(a); });
      return take("rpi") ? of<T>([](T a) { return std::ceil(a); }) : nullptr;
    });
  }

  void convert() {
    require(types_.size() == 2);
    const Type to = types_[0], from = types_[1];
    const RegisterId result = single(0), source = single(1);
    const Semantics to_double = of<float>([](float a) { return double{a}; });
    if (from.kind != 'f') {
      emit(extend(from), {result, source});
      if (to.kind == 'f') {
        require(take("rn"));
        emit(by_real(to,
                     [&]<typename T>(T) {
                       const auto round = [](auto a) { return static_cast<T>(a); };
                       return from.kind == 's' ? of<int64_t>(round) : of<Bits>(round);
                     }),
             {result, result});
      } else if (to.bits < 64) {
        emit(extend(to), {result, result});
      }
    } else if (to.kind != 'f') {
      emit(take_rounding_to_whole(), {result, source});
      if (from.bits == 32) emit(to_double, {result, result});
      emit(by_size(to, []<typename T>(T) { return of<double>([](double a) { return saturate<T>(a); }); }),
           {result, result});
    } else if (to.bits < from.bits) {
      require(take("rn"));
      emit(of<double>([](double a) { return static_cast<float>(a); }), {result, source});
    } else {
      emit(to.bits > from.bits ? to_double : take_rounding_to_whole(), {result, source});
    }
  }

  // ---- Comparisons ----

  /// Each comparison is one of a few, perhaps with its operands swapped, perhaps negated.
  void compare(RegisterId result) {
    enum Basis : uint8_t { equal, less, at_most, differs, ordered };
    struct Comparison {
      std::string_view name;
      Basis basis;
      bool swaps, negates;
    };
    static constexpr Comparison comparisons[] = {
        {"eq", equal, false, false},   {"ne", differs, false, false},  {"lt", less, false, false},
        {"le", at_most, false, false}, {"gt", less, true, false},      {"ge", at_most, true, false},
        {"lo", less, false, false},    {"ls", at_most, false, false},  {"hi", less, true, false},
        {"hs", at_most, true, false},  {"equ", differs, false, true},  {"neu", equal, false, true},
        {"ltu", at_most, true, true},  {"leu", less, true, true},      {"gtu", at_most, false, true},
        {"geu", less, false, true},    {"num", ordered, false, false}, {"nan", ordered, false, true}};
    const auto* found = std::ranges::find_if(comparisons, [&](const Comparison& c) { return take(c.name); });
    require(found != std::end(comparisons));
    const Semantics semantics = by_number(type_, [&]<typename T>(T) -> Semantics {
      switch (found->basis) {
        case equal: return of<T, T>(std::equal_to());
        case less: return of<T, T>(std::less());
        case at_most: return of<T, T>(std::less_equal());
        case differs: return of<T, T>([](T a, T b) { return a < b || b < a; });
        case ordered: break;
      }
      return std::is_integral_v<T> ? nullptr : of<T, T>([](T a, T b) { return a <= b || b <= a; });
    });
    emit(semantics, {result, single(found->swaps ? 2 : 1), single(found->swaps ? 1 : 2)});
    if (found->negates) emit(negate_predicate(), {result, result});
  }

  void set_predicate() {
    if (operands_.size() == 3) return compare(single(0));
    compare(scratch_register);
    const Semantics combine = take("and") ? logic("and") : take("or") ? logic("or") : nullptr;
    emit(combine, {single(0), scratch_register, single(3)});
  }

  // ---- Arithmetic ----

  static Semantics logic(std::string_view name) {
    if (name == "and") return of<Bits, Bits>(std::bit_and());
    if (name == "or") return of<Bits, Bits>(std::bit_or());
    return name == "xor" ? of<Bits, Bits>(std::bit_xor()) : nullptr;
  }

  Semantics take_product() {
    if (take("lo")) return of<Bits, Bits>(std::multiplies());
    return by_integer(type_, [&]<typename T>(T) -> Semantics {
      if (take("hi")) return of<T, T>([](T a, T b) { return static_cast<T>(Doubled<T>{a} * b >> width<T>); });
      return sizeof(T) < 8 && take("wide") ? of<T, T>([](T a, T b) { return widen(a) * widen(b); }) : nullptr;
    });
  }

  Operation funnel_shift() {
    using Word = uint32_t;
    const bool is_left = take("l");
    require(is_left != take("r"));
    if (take("wrap")) {
      return {is_left
                  ? of<Word, Word, Word>([](Word a, Word b, Word n) { return join(a, b) << n % 32 >> 32; })
                  : of<Word, Word, Word>([](Word a, Word b, Word n) { return join(a, b) >> n % 32; }),
              3};
    }
    require(take("clamp"));
    return {is_left
                ? of<Word, Word, Word>(
                      [](Word a, Word b, Word n) { return join(a, b) << std::min(n, 32U) >> 32; })
                : of<Word, Word, Word>([](Word a, Word b, Word n) { return join(a, b) >> std::min(n, 32U); }),
            3};
  }

  /// Those whose low bits do not depend on the type.
  Operation on_bits() {
    if (name_ == "add") return {add(), 2};
    if (name_ == "sub") return {of<Bits, Bits>(std::minus()), 2};
    if (name_ == "mul") return {take_product(), 2};
    if (name_ == "neg") return {of<Bits>(std::negate()), 1};
    if (name_ == "not") return {type_.kind == 'p' ? negate_predicate() : of<Bits>(std::bit_not()), 1};
    if (name_ == "shl")
      return {of<Bits, uint32_t>([](Bits a, uint32_t n) { return n < 64 ? a << n : 0; }), 2};
    if (name_ == "bfi") return {insertion(), 4};
    if (name_ == "shf") return funnel_shift();
    if (name_ == "prmt")
      return {of<uint32_t, uint32_t, uint32_t>([](auto... x) { return permute_bytes(x...); }), 3};
    return {logic(name_), 2};
  }

  template <typename T>
  Operation on_integers() {
    using Unsigned = std::make_unsigned_t<T>;
    if (name_ == "div") return {of<T, T>([](T a, T b) { return quotient(a, b); }), 2};
    if (name_ == "rem")
      return {of<T, T>([](T a, T b) { return widen(a) - widen(quotient(a, b)) * widen(b); }), 2};
    if (name_ == "min") return {of<T, T>([](T a, T b) { return std::min(a, b); }), 2};
    if (name_ == "max") return {of<T, T>([](T a, T b) { return std::max(a, b); }), 2};
    if (name_ == "shr") return {of<T, uint32_t>([](T a, uint32_t n) { return shift_right(a, n); }), 2};
    if (name_ == "bfe") return {of<T, uint8_t, uint8_t>([](auto... x) { return extract_field(x...); }), 3};
    if constexpr (std::is_signed_v<T>) {
      if (name_ == "abs") return {of<T>([](T a) { return a < 0 ? -widen(a) : widen(a); }), 1};
    } else {
      if (name_ == "clz") return {of<Unsigned>([](Unsigned a) { return std::countl_zero(a); }), 1};
      if (name_ == "popc") return {of<Unsigned>([](Unsigned a) { return std::popcount(a); }), 1};
    }
    return on_bits();
  }

  template <typename T>
  Operation on_reals() {
    if (name_ == "neg") return {of<T>(std::negate()), 1};
    if (name_ == "abs") return {of<T>([](T a) { return std::abs(a); }), 1};
    if (name_ == "min") return {of<T, T>([](T a, T b) { return real_extreme<false>(a, b); }), 2};
    if (name_ == "max") return {of<T, T>([](T a, T b) { return real_extreme<true>(a, b); }), 2};
    if (name_ == "copysign") return {of<T, T>([](T sign, T a) { return std::copysign(a, sign); }), 2};
    // A sum can be fused only with a product that has no rounding mode.
    const bool rounds = take("rn");
    if (name_ == "add") return {of<T, T>(std::plus()), 2};
    if (name_ == "sub") return {of<T, T>(std::minus()), 2};
    require(rounds);
    if (name_ == "mul") return {of<T, T>(std::multiplies()), 2};
    if (name_ == "div") return {of<T, T>(std::divides()), 2};
    if (name_ == "rcp") return {of<T>([](T a) { return 1 / a; }), 1};
    if (name_ == "sqrt") return {of<T>([](T a) { return std::sqrt(a); }), 1};
    if (name_ == "fma") return {of<T, T, T>([](T a, T b, T c) { return std::fma(a, b, c); }), 3};
    return {};
  }

  void arithmetic() {
    if (name_ == "mad" && type_.kind != 'f') {
      emit(take_product(), {scratch_register, single(1), single(2)});
      emit(add(), {single(0), scratch_register, single(3)});
      return;
    }
    Operation operation;
    if (name_ == "selp") {
      operation = {of<Bits, Bits, Bits>([](Bits a, Bits b, Bits c) { return b ^ ((a ^ b) & -(c & 1)); }), 3};
    } else if (type_.kind == 'p') {
      operation = on_bits();
    } else {
      by_real(type_, [&]<typename T>(T) { return (operation = on_reals<T>()).semantics; });
      by_integer(type_, [&]<typename T>(T) { return (operation = on_integers<T>()).semantics; });
    }
    require(types_.size() == 1 && operands_.size() == operation.sources + 1);
    Instruction& instruction = emit(operation.semantics, {});
    for (size_t i = 0; i < operands_.size(); ++i) instruction.operands[i] = single(i);
  }

  Kernel& kernel_;
  std::string_view opcode_;
  std::span<const Operand> operands_;
  const Instruction& common_;
  std::string_view name_;
  std::vector<std::string_view> modifiers_;
  std::vector<Type> types_;
  Type type_;  ///< The last.
};

}  // namespace

void refuse_access(Status status, uint64_t address, size_t size) {
  char text[96];
  std::snprintf(text, sizeof text, "an access of %zu bytes at %#llx is %s", size,
                static_cast<unsigned long long>(address),
                status == misaligned_address ? "misaligned" : "out of bounds");
  throw Refusal{status, text};
}

void count_traffic(const Instruction& instruction, const Warp& warp, Mask lanes, size_t size,
                   Traffic& traffic) {
  constexpr uint64_t sector_bytes = 32;
  if (instruction.space != Space::global) return;
  std::vector<uint64_t> addresses;
  for_each_lane(lanes, [&](int lane) {
    addresses.push_back(warp.registers[instruction.operands[0]][lane] + instruction.immediate);
  });
  std::ranges::sort(addresses);
  for (size_t i = 0; i < addresses.size(); ++i) {
    traffic.bytes += i == 0 || addresses[i] != addresses[i - 1] ? size : 0;
    traffic.sectors += i == 0 || addresses[i] / sector_bytes != addresses[i - 1] / sector_bytes;
  }
  ++traffic.requests;
  traffic.vector_requests += instruction.items > 1;
}

void decode(Kernel& kernel, std::string_view opcode, std::span<const Operand> operands,
            const Instruction& common) {
  Decoder(kernel, opcode, operands, common).decode();
}

}  // namespace simulator
