#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "lang/core/core.h"
#include "lang/values/value.h"

/// The machine's register bytecode.
///
/// Register 0 of a call holds the closure, and its arguments follow. A caller puts those at the top of its
/// own registers, and finds the result where it put the function.
///
/// A register that is dead never holds an object: each last use moves its value out, and `drop` frees the
/// rest. So writing a register frees nothing, and neither does returning.
namespace xetal::machine {

class Module;

/// The values of the names that are found at run time, by BindingId.
using Globals = std::vector<std::optional<Value>>;

/// `a` is a register; `b` and `c` are operands unless stated. "a..." is `count` registers from `a`, moved
/// from.
enum class Op : uint8_t {
  load,          ///< a = b
  drop,          ///< Frees a.
  capture,       ///< a = capture number c of the closure b
  part,          ///< a = part number c of the tuple b
  global,        ///< a = the global whose id is c
  define,        ///< Gives b to the global whose id is c.
  make_cell,     ///< a = a new mutable variable holding b
  read_cell,     ///< a = the value of the variable b
  assign,        ///< Stores c in the variable b.
  release_cell,  ///< Empties the variable b, which is about to be assigned, if no one could tell.
  delay,         ///< a = a lazy argument that the closure b computes
  force,         ///< a = the value of b, which may be a lazy argument
  subscript,     ///< a = the function b under the subscript of `source`
  expect_unit,   ///< Checks that b is `@`.
  print,         ///< Prints b.

  // a = b `builtin` c. All but the last have fast paths for scalars.
  add,
  subtract,
  multiply,
  divide,
  div,
  mod,
  max,
  min,
  equal,
  not_equal,
  less,
  greater,
  less_equal,
  greater_equal,
  logical_and,
  logical_or,
  dyadic,

  // The count is c.
  primitive,  ///< a = `builtin`, which calls no function, of a...
  tuple,      ///< a = a tuple of a...
  strand,     ///< a = a vector of a...
  closure,    ///< a = a closure of the child code number b that captures a...
  call,       ///< a = the first of a... applied to the rest
  tail_call,  ///< Returns that, taking no stack.

  // A jump skips c instructions.
  jump,
  jump_unless,     ///< Jumps unless the condition b holds. Its source is the whole guard.
  jump_if_strict,  ///< Jumps unless the function b is lazy in its next parameter but `position`. Both ways
                   ///< set a.
  result,          ///< Returns b.
  no_match,        ///< Raises `no-guard-matched`.

  // The whole code of a frame that the interpreter makes for itself.
  resume,     ///< Goes on with the innermost Routine.
  call_rest,  ///< Applies a call's result to the arguments that the call had no use for.
  halt,
};

/// A constant or a register, or a plain number where the Op says so.
class Operand {
 public:
  Operand() = default;
  static Operand in_register(uint32_t index) { return Operand(index << 2); }
  static Operand constant(uint32_t index) { return Operand(index << 2 | constant_bit); }
  static Operand number(uint32_t number) { return Operand(number); }

  [[nodiscard]] bool is_constant() const { return (bits_ & constant_bit) != 0; }
  [[nodiscard]] bool is_last_use() const { return (bits_ & last_use_bit) != 0; }
  [[nodiscard]] uint32_t index() const { return bits_ >> 2; }
  [[nodiscard]] uint32_t number() const { return bits_; }
  void mark_last_use() { bits_ |= last_use_bit; }

 private:
  static constexpr uint32_t constant_bit = 1;
  static constexpr uint32_t last_use_bit = 2;
  explicit Operand(uint32_t bits) : bits_(bits) {}

  uint32_t bits_ = 0;
};

struct Instruction {
  Op op = Op::halt;
  Builtin builtin = Builtin::identity;
  core::ItemHint result_hint = core::ItemHint::unknown;
  uint8_t position : 7 = 0;
  bool in_library : 1 = false;
  uint32_t a = 0;
  Operand b;
  Operand c;
  const core::Expr* source = nullptr;  ///< Where its errors point.
};

struct Capture {
  core::BindingId binding;
  bool lazy;
};

/// A lambda, a lazy argument or a program's top level. It is compiled when it is first called.
struct Code {
  static constexpr uint32_t not_compiled = UINT32_MAX;

  std::vector<Instruction> instructions;
  std::vector<Value> constants;
  uint32_t registers = 0;
  /// The number of parameters once it is compiled, so that one comparison clears a call for the fast path.
  uint32_t compiled_arity = not_compiled;
  Globals* globals = nullptr;
  uint32_t calls_until_offer = 0;
  uint32_t offer_interval = 0;

  Module* module = nullptr;
  const core::Expr* source = nullptr;
  std::vector<const core::Expr*> parameters;  ///< One lambda for each. None for a lazy argument.
  std::optional<core::BindingId> own_name;    ///< By which a local function calls itself.
  std::vector<Capture> captures;
  std::vector<Code*> children;
};

}  // namespace xetal::machine
