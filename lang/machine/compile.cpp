#include "lang/machine/compile.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "lang/machine/application.h"
#include "lang/machine/constants.h"
#include "lang/machine/last_use.h"
#include "lang/machine/module.h"

namespace xetal::machine {
namespace {

using core::BindingId;
using core::Expr;
using core::Form;

Op op_for_dyadic(Builtin builtin) {
  switch (builtin) {
    case Builtin::add: return Op::add;
    case Builtin::subtract: return Op::subtract;
    case Builtin::multiply: return Op::multiply;
    case Builtin::divide: return Op::divide;
    case Builtin::div: return Op::div;
    case Builtin::mod: return Op::mod;
    case Builtin::max: return Op::max;
    case Builtin::min: return Op::min;
    case Builtin::equal: return Op::equal;
    case Builtin::not_equal: return Op::not_equal;
    case Builtin::less: return Op::less;
    case Builtin::greater: return Op::greater;
    case Builtin::less_equal: return Op::less_equal;
    case Builtin::greater_equal: return Op::greater_equal;
    case Builtin::logical_and: return Op::logical_and;
    case Builtin::logical_or: return Op::logical_or;
    default: return Op::dyadic;
  }
}

/// Compiles one Code. Registers are taken and given back like a stack.
class Compiler {
 public:
  explicit Compiler(Code& code) : code_(code), module_(*code.module) { take_register(); }

  void compile_function() {
    if (code_.own_name) places_[*code_.own_name] = {0};
    for (uint32_t i = 0; i < code_.captures.size(); ++i) {
      places_[code_.captures[i].binding] = {i, true, code_.captures[i].lazy};
    }
    for (const Expr* parameter : code_.parameters) {
      const uint32_t home = take_register();
      if (parameter->unit_parameter) {
        emit(*parameter, Op::expect_unit, 0, Operand::in_register(home));
        continue;
      }
      if (is_mutable(parameter->binding)) emit(*parameter, Op::make_cell, home, Operand::in_register(home));
      places_[parameter->binding] = {home, false, parameter->lazy};
    }
    tail(code_.parameters.empty() ? *code_.source : *code_.parameters.back()->children[0]);
    finish(code_.parameters.size());
  }

  void compile_statements(std::span<const BindingId> inputs, const core::Statement* kept) {
    for (const BindingId input : inputs) places_[input] = {take_register()};
    Operand result = constant({});
    for (const core::Statement& statement : module_.program().statements) {
      const Expr& value = *statement.value;
      const uint32_t mark = next_register_;
      if (&statement == kept) {
        result = operand(value);
      } else if (statement.kind == core::StatementKind::bind) {
        bind(statement.binding, value, true);
      } else if (statement.kind == core::StatementKind::assign) {
        assign(statement.binding, value);
      } else {
        emit(value, Op::print, 0, operand(value));
        next_register_ = mark;
      }
    }
    block_->push_back({{.op = Op::result, .b = result}});
    finish(inputs.size());
  }

 private:
  struct Place {
    uint32_t index;
    bool captured = false;
    bool lazy = false;
  };

  void finish(size_t arity) {
    mark_last_uses(body_, static_cast<uint32_t>(arity) + 1, code_.registers);
    lay_out(body_, code_.instructions);
    code_.compiled_arity = static_cast<uint32_t>(arity);
  }

  uint32_t take_register() {
    code_.registers = std::max(code_.registers, next_register_ + 1);
    return next_register_++;
  }

  /// Where to start a run of registers whose result belongs in `target`.
  uint32_t start_of_run(uint32_t target) {
    if (target + 1 == next_register_) --next_register_;
    return next_register_;
  }

  Instruction& emit(const Expr& source, Op op, uint32_t a, Operand b = {}, Operand c = {}) {
    const bool in_library = module_.is_in_library(source.span);
    block_->push_back({{.op = op, .in_library = in_library, .a = a, .b = b, .c = c, .source = &source}});
    return block_->back().instruction;
  }

  void emit_builtin(const Expr& source, const Expr& function, Op op, uint32_t a, Operand b, Operand c) {
    Instruction& instruction = emit(source, op, a, b, c);
    instruction.builtin = function.builtin;
    instruction.result_hint = function.result_hint;
  }

  /// Gives the jump just emitted its two ways.
  template <class NotTaken, class Taken>
  void emit_ways(NotTaken not_taken, Taken taken) {
    Block* const outer = block_;
    const uint32_t mark = next_register_;
    block_ = &outer->back().not_taken;
    not_taken();
    next_register_ = mark;
    block_ = &outer->back().taken;
    taken();
    next_register_ = mark;
    block_ = outer;
  }

  Operand constant(Value value) {
    code_.constants.push_back(std::move(value));
    return Operand::constant(static_cast<uint32_t>(code_.constants.size() - 1));
  }

  [[nodiscard]] bool is_mutable(BindingId id) const { return module_.binding(id).is_mutable; }

  /// Whether reading the variable neither runs code, nor fails, nor depends on when it is done.
  [[nodiscard]] bool is_settled(BindingId id) const {
    const auto place = places_.find(id);
    return place != places_.end() && !place->second.lazy && !is_mutable(id);
  }

  /// What the name's place holds: for a mutable or a lazy one, its Cell.
  Operand stored(BindingId id, const Expr& source, uint32_t spare) {
    const auto place = places_.find(id);
    if (place == places_.end()) {
      emit(source, Op::global, spare, {}, Operand::number(id));
    } else if (place->second.captured) {
      emit(source, Op::capture, spare, Operand::in_register(0), Operand::number(place->second.index));
    } else {
      return Operand::in_register(place->second.index);
    }
    return Operand::in_register(spare);
  }

  void move(const Expr& source, uint32_t target, Operand from) {
    if (from.is_constant() || from.index() != target) emit(source, Op::load, target, from);
  }

  /// The expression's value as an operand, computed into `spare` only if it is not at hand.
  Operand operand(const Expr& expr, uint32_t spare) {
    if (std::optional<Value> value = constant_value(expr)) return constant(std::move(*value));
    if (expr.form == Form::variable) return read(expr, spare);
    const uint32_t mark = next_register_;
    move(expr, spare, compute(expr, spare));
    next_register_ = mark;
    return Operand::in_register(spare);
  }

  Operand operand(const Expr& expr) { return operand(expr, take_register()); }

  void into(const Expr& expr, uint32_t target) { move(expr, target, operand(expr, target)); }

  Operand read(const Expr& variable, uint32_t spare) {
    Operand value = stored(variable.binding, variable, spare);
    if (is_mutable(variable.binding)) {
      emit(variable, Op::read_cell, spare, value);
      value = Operand::in_register(spare);
    }
    const auto place = places_.find(variable.binding);
    if (place == places_.end() || !place->second.lazy) return value;
    const uint32_t top = take_register();  // Forcing is a call, which overwrites the registers above its own.
    emit(variable, Op::force, top, value);
    move(variable, spare, Operand::in_register(top));
    --next_register_;
    return Operand::in_register(spare);
  }

  /// Computes into `target` if that is convenient, and says where the value is.
  Operand compute(const Expr& expr, uint32_t target) {
    switch (expr.form) {
      case Form::array: return gather(expr, Op::strand, target);
      case Form::tuple: return gather(expr, Op::tuple, target);
      case Form::lambda: return close(expr, parameters_of(expr), std::nullopt, target);
      case Form::apply:
      case Form::apply2: return apply(expr, target, Op::call);
      case Form::let:
      case Form::assign: return operand(after_statements(expr));
      case Form::part:
        emit(expr, Op::part, target, operand(*expr.children[0], target), Operand::number(expr.index));
        break;
      case Form::axes: emit(expr, Op::subscript, target, operand(*expr.children[0], target)); break;
      case Form::builtin: emit_builtin(expr, expr, Op::primitive, target, {}, Operand::number(0)); break;
      case Form::literal:
      case Form::variable: return operand(expr, target);
      case Form::conditional:
      case Form::no_match: {
        // A guard returns from its code, so one that is not in tail position gets code of its own.
        const uint32_t callee = take_register();
        move(expr, callee, close(expr, {}, std::nullopt, callee));
        emit(expr, Op::call, callee, {}, Operand::number(1));
        return Operand::in_register(callee);
      }
    }
    return Operand::in_register(target);
  }

  void tail(const Expr& body) {
    const Expr& expr = after_statements(body);
    if (expr.form == Form::no_match) {
      emit(expr, Op::no_match, 0);
    } else if (expr.form == Form::conditional) {
      emit(expr, Op::jump_unless, 0, operand(*expr.children[0]));
      --next_register_;
      emit_ways([&] { tail(*expr.children[1]); }, [&] { tail(*expr.children[2]); });
    } else if (expr.form == Form::apply || expr.form == Form::apply2) {
      const Operand value = apply(expr, take_register(), Op::tail_call);
      if (block_->back().instruction.op != Op::tail_call) emit(expr, Op::result, 0, value);
    } else {
      emit(expr, Op::result, 0, operand(expr));
    }
  }

  /// Compiles a run of bindings and assignments, and returns what follows them.
  const Expr& after_statements(const Expr& first) {
    const Expr* expr = &first;
    for (; expr->form == Form::let || expr->form == Form::assign; expr = expr->children[1].get()) {
      if (expr->form == Form::let) {
        bind(expr->binding, *expr->children[0], expr->recursive);
      } else {
        assign(expr->binding, *expr->children[0]);
      }
    }
    return *expr;
  }

  void bind(BindingId id, const Expr& value, bool may_recur) {
    const bool recursive = may_recur && value.form == Form::lambda;
    const bool is_late = module_.is_late_bound(id);
    const uint32_t home = take_register();
    if (is_mutable(id)) {
      emit(value, Op::make_cell, home, recursive ? constant({}) : operand(value, home));
    } else if (recursive && !is_late) {
      move(value, home, close(value, parameters_of(value), id, home));
    } else {
      into(value, home);
    }
    next_register_ = is_late ? home : home + 1;
    if (is_late) {
      emit(value, Op::define, 0, Operand::in_register(home), Operand::number(id));
    } else {
      places_[id] = {home};
    }
    if (is_mutable(id) && recursive) assign(id, value);
  }

  void assign(BindingId id, const Expr& value) {
    const uint32_t mark = next_register_;
    const Operand result = operand(value);
    if (value.form == Form::apply2 && block_->back().instruction.op == Op::primitive &&
        info(block_->back().instruction.builtin).group == BuiltinGroup::pure) {
      // The variable lets go just before the last call, so that `v! := v! c_at x` appends in place.
      Step last_call = std::move(block_->back());
      block_->pop_back();
      while (next_register_ < last_call.instruction.a + last_call.instruction.c.number()) take_register();
      emit(value, Op::release_cell, 0, stored(id, value, take_register()));
      block_->push_back(std::move(last_call));
    }
    emit(value, Op::assign, 0, stored(id, value, take_register()), result);
    next_register_ = mark;
  }

  /// Evaluates expressions from right to left into the next registers.
  template <class Into>
  void fill_registers(std::span<const core::ExprPtr> exprs, Into fill) {
    const uint32_t first = next_register_;
    for (size_t i = 0; i < exprs.size(); ++i) take_register();
    for (auto i = static_cast<uint32_t>(exprs.size()); i-- > 0;) fill(*exprs[i], first + i);
  }

  Operand gather(const Expr& expr, Op op, uint32_t target) {
    const uint32_t start = start_of_run(target);
    fill_registers(expr.children, [&](const Expr& part, uint32_t home) { into(part, home); });
    emit(expr, op, start, {}, Operand::number(next_register_ - start));
    return Operand::in_register(start);
  }

  /// The names of this code that an expression inside it uses.
  [[nodiscard]] std::vector<Capture> captures_of(const Expr& root) const {
    std::vector<Capture> captures;
    std::unordered_set<BindingId> seen;
    std::vector<const Expr*> waiting{&root};
    while (!waiting.empty()) {
      const Expr& expr = *waiting.back();
      waiting.pop_back();
      for (const core::ExprPtr& child : expr.children) waiting.push_back(child.get());
      if (expr.form != Form::variable && expr.form != Form::assign) continue;
      const auto place = places_.find(expr.binding);
      if (place != places_.end() && seen.insert(expr.binding).second) {
        captures.push_back({expr.binding, place->second.lazy});
      }
    }
    return captures;
  }

  Operand close(const Expr& source, std::vector<const Expr*> parameters, std::optional<BindingId> own_name,
                uint32_t target) {
    Code& child = module_.add_code(&source);
    child.parameters = std::move(parameters);
    child.own_name = own_name;
    child.captures = captures_of(source);
    const uint32_t start = child.captures.empty() ? target : start_of_run(target);
    for (const Capture& capture : child.captures) {
      const uint32_t home = take_register();
      move(source, home, stored(capture.binding, source, home));
    }
    emit(source, Op::closure, start, Operand::number(static_cast<uint32_t>(code_.children.size())),
         Operand::number(static_cast<uint32_t>(child.captures.size())));
    code_.children.push_back(&child);
    return Operand::in_register(start);
  }

  /// An argument of the function in the register `function`, which decides at run time whether to delay it.
  void maybe_delay(const Expr& argument, uint32_t function, uint32_t target) {
    const bool is_ready = argument.form == Form::literal || argument.form == Form::lambda ||
                          (argument.form == Form::variable && is_settled(argument.binding));
    if (is_ready) return into(argument, target);
    emit(argument, Op::jump_if_strict, target, Operand::in_register(function)).position =
        target - function - 1;
    emit_ways([&] { emit(argument, Op::delay, target, close(argument, {}, std::nullopt, target)); },
              [&] { into(argument, target); });
  }

  Operand apply(const Expr& expr, uint32_t target, Op call) {
    const Application flat = flatten_application(expr, module_);
    const Expr& function = *flat.function;
    const bool is_primitive = function.form == Form::builtin &&
                              info(function.builtin).group != BuiltinGroup::control &&
                              info(function.builtin).arity == static_cast<int>(flat.argument_count);
    if (is_primitive && expr.form == Form::apply2 && info(function.builtin).group == BuiltinGroup::scalar) {
      const Operand right = operand(*expr.children[2], target);
      const Operand left = operand(*expr.children[1]);
      emit_builtin(expr, function, op_for_dyadic(function.builtin), target, left, right);
      return Operand::in_register(target);
    }

    const uint32_t start = start_of_run(target);
    if (!is_primitive) into(function, take_register());
    for (const Expr* layer : flat.layers) {
      fill_registers(std::span(layer->children).subspan(1), [&](const Expr& argument, uint32_t home) {
        flat.may_be_lazy ? maybe_delay(argument, start, home) : into(argument, home);
      });
    }
    emit_builtin(expr, function, is_primitive ? Op::primitive : call, start, {},
                 Operand::number(next_register_ - start));
    return Operand::in_register(start);
  }

  Code& code_;
  Module& module_;
  Block body_;
  Block* block_ = &body_;
  uint32_t next_register_ = 0;
  std::unordered_map<BindingId, Place> places_;
};

}  // namespace

void compile(Code& code) { Compiler(code).compile_function(); }

Code& compile_top_level(Module& module, std::span<const BindingId> inputs, const core::Statement* kept) {
  Code& code = module.add_code(nullptr);
  Compiler(code).compile_statements(inputs, kept);
  return code;
}

}  // namespace xetal::machine
