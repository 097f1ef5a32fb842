#pragma once

#include <memory>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "lang/machine/code.h"
#include "lang/machine/machine.h"

namespace xetal::machine {

/// One Program with its code, and what is known of it as a whole. Its closures keep it alive.
class Module final : public Object {
 public:
  static constexpr Kind kind = Kind::internal;

  Module(std::shared_ptr<const core::Program> program, const core::Bindings& bindings,
         std::shared_ptr<Globals> globals, MachineOptions options);

  [[nodiscard]] const core::Program& program() const { return *program_; }
  [[nodiscard]] const core::Binding& binding(core::BindingId id) const { return bindings_[id]; }

  /// Whether the name's value is kept among the globals. Any other lives in registers and captures, and so is
  /// freed at its last use.
  [[nodiscard]] bool is_late_bound(core::BindingId id) const;
  /// The lambda that is certain to be the name's value, or null.
  [[nodiscard]] const core::Expr* known_lambda(core::BindingId id) const;
  /// Whether a function that is not known might have a lazy parameter.
  [[nodiscard]] bool may_be_lazy() const { return options_.session || has_lazy_parameter_; }
  [[nodiscard]] bool is_in_library(Span span) const {
    return program_->main_file != 0 && span.file != program_->main_file;
  }

  /// New code, yet to be compiled.
  Code& add_code(const core::Expr* source);

 private:
  void survey(const core::Expr& root, const std::unordered_set<core::BindingId>& defined);
  void note_definition(core::BindingId id, const core::Expr& value);

  std::shared_ptr<const core::Program> program_;
  const core::Bindings& bindings_;
  std::shared_ptr<Globals> globals_;
  MachineOptions options_;

  std::unordered_set<core::BindingId> late_bound_;
  std::unordered_map<core::BindingId, const core::Expr*> lambdas_;
  bool has_lazy_parameter_ = false;
  std::vector<std::unique_ptr<Code>> codes_;
};

/// A lambda and the later parameters of the same `{ a b -> }`.
std::vector<const core::Expr*> parameters_of(const core::Expr& lambda);

}  // namespace xetal::machine
