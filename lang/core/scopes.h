#pragma once

#include <optional>

#include "lang/core/lower.h"

namespace xetal::core {

/// The rules of names while one unit is lowered: what each means, and where each may be bound.
class Scopes {
 public:
  Scopes(const SourceUnit& unit, Environment& environment, std::vector<Diagnostic>& warnings);

  [[nodiscard]] bool in_lambda() const { return !marks_.empty(); }
  void enter_lambda() { marks_.push_back(locals_.mark()); }
  void leave_lambda();

  /// The binding that a name reads; nothing if it is a bare name that no scope has. Raises `erased`.
  std::optional<BindingId> find(const syntax::Node& name);
  /// A binding for a name with no meaning.
  BindingId unresolved(const syntax::Node& name);
  /// `_l` or `_r` of the innermost lambda.
  [[nodiscard]] BindingId argument(const syntax::Node& use) const;

  /// Raises `bad-binding` unless this kind of name may be bound here.
  void check_target(const syntax::Node& name, Span statement) const;
  /// The mutable variable that binding this name assigns, if one is visible.
  [[nodiscard]] std::optional<BindingId> assigned(const syntax::Node& name) const;
  /// Binds a name from here on. Raises `rebind` and `duplicate-definition`.
  BindingId define(const syntax::Node& name, Span statement, bool by_pattern);
  BindingId define_parameter(const syntax::Node& name, BindingKind kind);
  /// A binding that no name finds, other than `_l` and `_r`.
  BindingId anonymous(std::string name, Span span, BindingKind kind);
  /// The kind of a plain name that a statement binds here.
  [[nodiscard]] BindingKind statement_kind() const;

  void erase(std::string_view name);

 private:
  [[nodiscard]] std::string key(const syntax::Token& name) const;
  [[nodiscard]] std::optional<Meaning> visible(const syntax::Token& name) const;
  BindingId add(const syntax::Node& name, BindingKind kind);
  BindingId await(const syntax::Node& name);
  void check_unbound(const syntax::Node& name, Span statement, const Meaning& earlier) const;
  void set_local(const syntax::Node& name, BindingId binding, Meaning::State state);

  const SourceUnit& unit_;
  Environment& environment_;
  std::vector<Diagnostic>& warnings_;
  NameTable locals_;
  std::vector<size_t> marks_;
};

}  // namespace xetal::core
