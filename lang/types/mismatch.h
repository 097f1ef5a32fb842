#pragma once

#include <optional>
#include <span>
#include <string>

#include "lang/core/core.h"
#include "lang/diagnostics/diagnostic.h"
#include "lang/types/typing.h"

namespace xetal::types {

struct Typed {
  const core::Expr* expr = nullptr;
  Type type = 0;
};

/// The built-in that `expr` gives all of its arguments to, if any.
std::optional<Builtin> called_builtin(const core::Expr& expr);

/// Raises `type-mismatch` or `infinite-type`, saying where each side got its type and what may help.
/// There is one method for each place where inference unifies.
class Explainer {
 public:
  Explainer(const core::Bindings& bindings, Typing& typing)
      : bindings_(bindings), typing_(typing), store_(typing.store) {}

  [[noreturn]] void plain(const Clash& clash, Span span);
  [[noreturn]] void application(const Clash& clash, const core::Expr& call, Typed function,
                                std::span<const Typed> arguments);
  [[noreturn]] void condition(const Clash& clash, Typed condition);
  [[noreturn]] void branches(const Clash& clash, Typed result, Typed rest);
  [[noreturn]] void pattern(const Clash& clash, const core::Expr& part, Type whole);
  [[noreturn]] void assignment(const Clash& clash, core::BindingId binding, Typed value);
  [[noreturn]] void definition(const Clash& clash, core::BindingId binding, Typed value, Span first_use);

 private:
  Diagnostic start(const Clash& clash, Span span);
  [[noreturn]] void raise(Diagnostic diagnostic, const Clash& clash);

  void label(Diagnostic& diagnostic, Typed value);
  void label_origin(Diagnostic& diagnostic, core::BindingId binding);
  void note_function(Diagnostic& diagnostic, Typed function);
  std::string fixed_result(std::optional<Builtin> builtin);
  std::string with_article(Type type);
  std::string hint(const Clash& clash);

  const core::Bindings& bindings_;
  Typing& typing_;
  Store& store_;
};

}  // namespace xetal::types
