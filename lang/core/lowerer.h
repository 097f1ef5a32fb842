#pragma once

#include <functional>
#include <utility>

#include "lang/core/scopes.h"

namespace xetal::core {

/// The state of `lower`. Its parts are in lower.cpp, lower_statements.cpp and lower_trains.cpp.
class Lowerer {
 public:
  using Node = syntax::Node;

  Lowerer(const SourceUnit& unit, Environment& environment, Program& program)
      : unit_(unit),
        environment_(environment),
        program_(program),
        scopes_(unit, environment, result_.warnings) {}

  LoweredUnit run();

 private:
  // Expressions
  ExprPtr expression(const Node& node);
  ExprPtr name(const Node& node);
  ExprPtr plain_name(const Node& node);
  ExprPtr compound(Form form, const Node& node);
  ExprPtr exponent(const Node& node);
  BindingId fresh(Span span, BindingKind kind);
  /// Counts a level of Core that the tree's height does not show. Raises `too-deep`.
  void descend(Span span);

  // Lambdas and statements
  ExprPtr lambda(const Node& node);
  void parameters(const Node& node);
  void body_statement(const Node& node, bool is_last);
  void top_level_statement(const Node& node);
  /// Raises the error for a `[]E_X` that is not a statement of a session. `argument` may be null.
  [[noreturn]] static void reject_erase(const Node* argument, Span span);
  /// Returns the binding that holds the value.
  BindingId binding(const Node& node);
  BindingId bind_name(const Node& target, Span statement, bool is_recursive, bool by_pattern,
                      const std::function<ExprPtr()>& value);
  /// A parameter's pattern has no `statement`.
  void take_apart(const Node& pattern, BindingId whole, std::optional<Span> statement);
  /// Adds a statement at the top level, or a link to the body of the innermost lambda.
  void emit(StatementKind kind, Span span, BindingId binding, ExprPtr value, bool is_recursive = false);
  /// Puts `link` in the hole, and makes its next child the hole.
  void extend(ExprPtr link);

  // Trains. An argument is made anew for each use.
  using Argument = std::function<ExprPtr()>;
  ExprPtr monadic_train(const Node& train);
  ExprPtr dyadic_train(const Node& application);
  /// `left` is empty where the train is monadic.
  ExprPtr expand_train(const Node& train, const Argument& left, const Argument& right);
  ExprPtr apply_element(const Node& element, const Argument& left, const Argument& right, const char* role);

  const SourceUnit& unit_;
  Environment& environment_;
  Program& program_;
  LoweredUnit result_;
  Scopes scopes_;
  ExprPtr* hole_ = nullptr;  ///< Where the rest of the innermost lambda's body goes.
  size_t depth_ = 0;
  size_t open_trains_ = 0;
  size_t train_size_ = 0;  ///< Expressions made for the outermost open train.
};

}  // namespace xetal::core
