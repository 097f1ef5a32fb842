#include "lang/core/scopes.h"

#include <fmt/core.h>

#include "lang/syntax/lexer.h"

namespace xetal::core {
namespace {

using syntax::Node;
using syntax::Token;
using State = Meaning::State;

std::string top_level_key(uint32_t unit, std::string_view name) { return fmt::format("{} {}", unit, name); }

bool is_function(const Token& name) { return name.kind == syntax::TokenKind::function; }
bool is_mutable(const Token& name) { return !is_function(name) && name.text.ends_with('!'); }

/// Why the name cannot be bound at a file's top level; empty if it can.
std::string top_level_objection(const Token& name, FileKind file) {
  const std::string_view prefix = name.prefix();
  if (prefix.empty() && is_function(name) && file == FileKind::program) {
    return fmt::format("a top-level function needs a prefix: write `u:{}`", name.text);
  }
  if (prefix == "u" && !is_function(name)) {
    return fmt::format("`u:` is for functions: write `{}` for a variable", name.stem());
  }
  const bool own =
      prefix == "u" || prefix == "h" || prefix == "l" || (prefix == "m" && file == FileKind::macro_library);
  return own || name.is_lexical() ? "" : fmt::format("only its own library can define `{}`", name.text);
}

}  // namespace

Scopes::Scopes(const SourceUnit& unit, Environment& environment, std::vector<Diagnostic>& warnings)
    : unit_(unit), environment_(environment), warnings_(warnings) {
  if (unit.kind == FileKind::program) return;
  // A library's bare names are late-bound, so each is known before its statement.
  for (const Node* name : top_level_names(unit.tree)) {
    if (name->token.is_lexical() && !visible(name->token)) await(*name);
  }
}

void Scopes::leave_lambda() {
  locals_.undo_to(marks_.back());
  marks_.pop_back();
}

std::string Scopes::key(const Token& name) const {
  const auto library = unit_.libraries.find(name.prefix());
  if (library == unit_.libraries.end()) return top_level_key(unit_.id, name.name());
  return top_level_key(library->second, fmt::format("l:{}", name.stem()));
}

std::optional<Meaning> Scopes::visible(const Token& name) const {
  if (const auto local = locals_.find(std::string(name.name()))) return local;
  return environment_.top_level.find(key(name));
}

BindingId Scopes::add(const Node& name, BindingKind kind) {
  environment_.bindings.push_back({std::string(name.token.name()), name.span, kind, is_mutable(name.token)});
  return static_cast<BindingId>(environment_.bindings.size() - 1);
}

BindingId Scopes::await(const Node& name) {
  const BindingId binding = add(name, BindingKind::global);
  environment_.top_level.set(key(name.token), {binding, State::awaited});
  return binding;
}

BindingId Scopes::anonymous(std::string name, Span span, BindingKind kind) {
  const auto binding = static_cast<BindingId>(environment_.bindings.size());
  if (name == "_l" || name == "_r") locals_.set(name, {binding});
  environment_.bindings.push_back({std::move(name), span, kind});
  return binding;
}

BindingKind Scopes::statement_kind() const {
  if (in_lambda()) return BindingKind::local;
  return unit_.kind == FileKind::program ? BindingKind::top_level : BindingKind::global;
}

std::optional<BindingId> Scopes::find(const Node& name) {
  const std::optional<Meaning> meaning = visible(name.token);
  if (!meaning) return name.token.is_lexical() ? std::nullopt : std::optional(await(name));
  if (meaning->state == State::erased) {
    fail("erased", fmt::format("`{}` was erased, and has not been bound again", name.token.name()),
         name.span);
  }
  return meaning->binding;
}

BindingId Scopes::unresolved(const Node& name) {
  const BindingId binding = anonymous(std::string(name.token.name()), name.span, BindingKind::global);
  environment_.bindings[binding].unresolved = true;
  return binding;
}

BindingId Scopes::argument(const Node& use) const {
  const std::string name(use.token.text.substr(0, 2));
  if (!in_lambda()) {
    fail("arg-outside-lambda", fmt::format("`{}` is an argument of a lambda, and there is none here", name),
         use.span);
  }
  return locals_.find(name)->binding;
}

void Scopes::check_target(const Node& name, Span statement) const {
  const Token& token = name.token;
  std::string objection;
  if (token.is_system_name()) {
    objection = fmt::format("`{}` is a system name, which cannot be bound", token.name());
  } else if (!token.axes().empty()) {
    objection = "an axis subscript belongs on a use of a function, not on its definition";
  } else if (!in_lambda()) {
    objection = top_level_objection(token, unit_.kind);
  } else if (!token.is_lexical()) {
    objection = fmt::format("a lambda binds only names without a prefix, such as `{}`", token.stem());
  }
  if (!objection.empty()) fail("bad-binding", std::move(objection), statement);
}

std::optional<BindingId> Scopes::assigned(const Node& name) const {
  if (!is_mutable(name.token)) return std::nullopt;
  const std::optional<Meaning> meaning = visible(name.token);
  if (!meaning || meaning->state == State::erased) return std::nullopt;
  if (meaning->state == State::awaited && !in_lambda()) return std::nullopt;
  return meaning->binding;
}

void Scopes::check_unbound(const Node& name, Span statement, const Meaning& earlier) const {
  const Token& token = name.token;
  const Label first{environment_.bindings[earlier.binding].span, "first bound here"};
  if (is_function(token)) {
    throw Failure({.code = "duplicate-definition",
                   .message = fmt::format("`{}` is defined twice", token.text),
                   .span = name.span,
                   .labels = {first}});
  }
  if (environment_.allow_rebind) return;
  Diagnostic error{
      .code = "rebind",
      .message = fmt::format("`{}` is already bound in this scope", token.text),
      .span = statement,
      .labels = {first},
      .hints = {fmt::format("use a new name, or `{}!` for a variable that changes; `--allow-rebind` "
                            "lets a second binding shadow the first",
                            token.stem())}};
  if (environment_.interactive && !in_lambda()) {
    error.hints.push_back(fmt::format("`[]E_X \"{}\"` frees the name", token.text));
  }
  throw Failure(std::move(error));
}

void Scopes::set_local(const Node& name, BindingId binding, State state) {
  locals_.set(std::string(name.token.text), {binding, state, static_cast<uint32_t>(marks_.size())});
  if (!is_function(name.token) || !find_builtin(name.token.text)) return;
  warnings_.push_back({.severity = Severity::warning,
                       .code = "shadows-builtin",
                       .message = fmt::format("`{}` hides the built-in of that name", name.token.text),
                       .span = name.span});
}

BindingId Scopes::define(const Node& name, Span statement, bool by_pattern) {
  const Token& token = name.token;
  const bool may_shadow = is_function(token) ? in_lambda() : by_pattern;
  const State state = may_shadow ? State::shadowable : State::bound;
  const std::optional<Meaning> earlier = visible(token);
  if (!may_shadow && earlier && earlier->state == State::bound && earlier->scope == marks_.size()) {
    check_unbound(name, statement, *earlier);
  }
  if (in_lambda()) {
    const BindingId binding = add(name, BindingKind::local);
    set_local(name, binding, state);
    return binding;
  }

  if (is_function(token) && token.prefix().empty()) {
    warnings_.push_back({.severity = Severity::warning,
                         .code = "deprecated-private",
                         .message = fmt::format("write a library's private function as `h:{}`", token.text),
                         .span = name.span});
  }
  const bool awaited = earlier && earlier->state == State::awaited;
  const BindingId binding =
      awaited ? earlier->binding : add(name, token.is_lexical() ? statement_kind() : BindingKind::global);
  environment_.bindings[binding].span = name.span;
  environment_.top_level.set(key(token), {binding, state});
  return binding;
}

BindingId Scopes::define_parameter(const Node& name, BindingKind kind) {
  const BindingId binding = add(name, kind);
  set_local(name, binding, State::bound);
  return binding;
}

void Scopes::erase(std::string_view name) {
  const std::string own = top_level_key(unit_.id, name);
  if (const auto meaning = environment_.top_level.find(own); meaning && meaning->state != State::awaited) {
    environment_.top_level.set(own, {meaning->binding, State::erased});
  }
}

BindingId declare_variable(const std::string& name, uint32_t unit, Environment& environment) {
  const std::optional<Token> token = syntax::as_name(name);
  if (!token || is_function(*token) || token->is_system_name() || !token->prefix().empty()) {
    fail("bad-binding",
         fmt::format("`{}` is not a variable's name: letters and digits, starting with a letter", name));
  }
  if (find_top_level(name, unit, environment)) fail("rebind", fmt::format("`{}` is bound twice", name));
  const auto binding = static_cast<BindingId>(environment.bindings.size());
  environment.bindings.push_back({name, {}, BindingKind::top_level, is_mutable(*token)});
  environment.top_level.set(top_level_key(unit, name), {binding});
  return binding;
}

std::optional<BindingId> find_top_level(std::string_view name, uint32_t unit,
                                        const Environment& environment) {
  const std::optional<Meaning> meaning = environment.top_level.find(top_level_key(unit, name));
  if (!meaning || meaning->state == State::erased) return std::nullopt;
  return meaning->binding;
}

}  // namespace xetal::core
