#pragma once

#include <cstdint>
#include <vector>

#include "lang/core/core.h"
#include "lang/values/array.h"
#include "lang/values/value.h"

namespace xetal {

namespace machine {
struct Code;
}

enum class FunctionForm : uint8_t { builtin, closure, axes, each };

/// What a Value of Kind::function holds. `form` names the derived class.
struct Function : Object {
  static constexpr Kind kind = Kind::function;
  Function(FunctionForm form, uint32_t arity) : form(form), arity(arity) {}

  /// How many more arguments it takes before it runs.
  [[nodiscard]] uint32_t missing() const { return arity - static_cast<uint32_t>(arguments.size()); }

  FunctionForm form;
  uint32_t arity;
  std::vector<Value> arguments;  ///< Those given so far, in curried order: always fewer than `arity`.
};

struct BuiltinFunction final : Function {
  BuiltinFunction(Builtin builtin, Axes axes, core::ItemHint result_hint)
      : Function(FunctionForm::builtin, static_cast<uint32_t>(info(builtin).arity)),
        builtin(builtin),
        axes(axes),
        result_hint(result_hint) {}

  Builtin builtin;
  Axes axes;
  core::ItemHint result_hint;
};

/// Any other function under an axis subscript, which follows the general rule.
struct AxisFunction final : Function {
  AxisFunction(Value function, Axes axes, uint32_t arity)
      : Function(FunctionForm::axes, arity), function(std::move(function)), axes(axes) {}

  Value function;
  Axes axes;
};

/// What `e_ach` gives when its calls give functions: it waits for another array.
struct EachFunction final : Function {
  EachFunction() : Function(FunctionForm::each, 1) {}

  Shape shape;
  std::vector<Value> functions;             ///< One for each item.
  ItemType empty_type = ItemType::integer;  ///< Of a result that has no items.
  uint32_t functions_miss = 1;              ///< How many arguments they lack, even if there are none of them.
};

/// A lambda with the values of its free variables. `arity` counts `lambda()` and the lambdas directly inside
/// it that are marked `continues`.
struct Closure final : Function {
  Closure(machine::Code& code, std::vector<Value> captures);

  /// The outermost lambda. Its Program lives as long as the closure does.
  [[nodiscard]] const core::Expr& lambda() const;

  /// This closure without its arguments so far.
  [[nodiscard]] const Closure& unapplied() const { return origin.is_object() ? origin.as<Closure>() : *this; }

  machine::Code* code;
  Value owner;   ///< Keeps `code` alive.
  Value origin;  ///< Once it has arguments: the closure that had none, which holds the captures.
  std::vector<Value> captures;
};

/// The value of a free variable of a closure's lambda: a capture, a global, or the closure itself for a local
/// function's own name. Null if the lambda has no such variable, or for a global that is not defined yet.
/// The result may be a Cell, or a Deferred. It lasts as long as `closure` does, and until the next
/// definition.
const Value* free_variable(const Value& closure, core::BindingId binding);

/// What a Value of Kind::internal holds, when it is a capture or an argument. A mutable variable is always a
/// Cell. A lazy parameter is one unless its argument was ready.
struct Cell final : Object {
  static constexpr Kind kind = Kind::internal;
  enum class State : uint8_t {
    variable,  ///< `value` is the variable's, for now.
    delayed,   ///< `value` is a closure of no parameters whose `lambda()` is the argument's expression.
    forcing,   ///< As `delayed`, while that closure runs.
    forced,    ///< `value` is the argument's, for good.
  };
  Cell(State state, Value value) : state(state), value(std::move(value)) {}

  State state;
  uint32_t entry = 0;  ///< The last entry of a session that can undo its changes to this cell.
  Value value;
};

}  // namespace xetal
