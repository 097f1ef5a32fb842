#include "lang/macros/namespaces.h"

#include <fmt/core.h>

#include "lang/macros/expander.h"
#include "lang/macros/system_macros.h"

namespace xetal::macros {
namespace {

using core::FileKind;
using syntax::Node;
using syntax::Token;
using Tokens = std::span<const Token>;

std::string read_alias(const Token& token, Span span, FileKind kind) {
  std::string alias = token.string_value();
  const bool has_colon = alias.ends_with(':');
  if (has_colon) alias.pop_back();
  if (!has_colon || !syntax::is_ordinary_prefix(alias)) {
    fail("bad-alias", "an alias is a lower-case letter, then lower-case letters and digits, then `:`", span);
  }
  if (alias == "u" || alias == "l" || alias == "h" || syntax::is_fresh_prefix(alias) ||
      (alias == "m" && kind == FileKind::macro_library)) {
    fail("reserved-alias", fmt::format("`{}:` has a meaning of its own, so it cannot be an alias", alias),
         span);
  }
  return alias;
}

void check_macro_definition(const Token& name, Span span, FileKind kind, bool at_top_level) {
  const bool in_macro_library = kind == FileKind::macro_library;
  if (in_macro_library && is_system_macro(name.stem())) {
    fail("system-macro-redefined",
         fmt::format("`{}` is a system macro, which cannot be redefined", name.stem()), span);
  }
  if (!in_macro_library || !at_top_level || name.prefix() != "m") {
    fail("misdefined-macro",
         fmt::format("a macro is defined at the top level of a .xtlm file, as `m:{}`", name.stem()), span);
  }
}

void check_prefix(const Module& module, const Token& name) {
  const std::string_view prefix = name.prefix();
  const Span span = span_of(name, module.text);
  if (syntax::is_upper(prefix[0])) fail("hidden-namespace", "upper-case prefixes are reserved", span);
  if (syntax::is_fresh_prefix(prefix)) {
    if (!module.text.is_written(name.begin)) return;
    fail("reserved-namespace", fmt::format("only `[]G_ENSYM` makes names with the prefix `{}:`", prefix),
         span);
  }
  if (prefix == "u" && module.kind != FileKind::program) {
    fail("user-name-in-library", "`u:` belongs to programs; a library's private names take `h:`", span);
  }
  if (prefix == "l" && module.kind == FileKind::program) {
    fail("library-name-in-program", "`l:` belongs to libraries; a program's functions take `u:`", span);
  }
  if (prefix == "l" && module.kind == FileKind::macro_library) {
    fail("library-name-in-macros", "`l:` belongs to .xtl libraries; a macro library exports with `m:`", span);
  }
  if (prefix == "u" || prefix == "l" || prefix == "h" ||
      (prefix == "m" && module.kind == FileKind::macro_library)) {
    return;
  }
  const auto imported = module.aliases.find(prefix);
  if (imported == module.aliases.end()) {
    throw Failure({.code = "unknown-namespace",
                   .message = fmt::format("no library is imported as `{}:`", prefix),
                   .span = span,
                   .hints = {fmt::format("import one with `\"{}:\" u_se< \"Name\"`", prefix)}});
  }
  const Module* library = imported->second.library;
  if (!library) fail_not_exported(name, span, {});
  if (library->exports.contains(name.stem())) return;
  fail_not_exported(name, span,
                    std::vector<std::string_view>(library->exports.begin(), library->exports.end()));
}

}  // namespace

std::vector<Import> find_imports(Tokens tokens, const syntax::MappedText& text, FileKind kind) {
  std::vector<Import> imports;
  for (const Tokens statement : split_statements(tokens)) {
    for (size_t i = 0; i < statement.size(); ++i) {
      if (statement[i].text != import_macro || !is_macro_call(statement, i)) continue;
      const Span span = span_of(statement[i], text);
      if (i == 0)
        fail("missing-alias", "an import needs an alias on its left: `\"s:\" u_se< \"Stats\"`", span);
      if (i != 1 || statement.size() != 3) {
        fail("misplaced-macro", "an import is a statement of its own, at the top level", span);
      }
      if (!statement[0].is_string() || !statement[2].is_string()) {
        fail("bad-import", "`u_se<` takes two strings: an alias and the name of a library", span);
      }
      const Span alias = span_of(statement[0], text);
      imports.push_back({read_alias(statement[0], alias, kind), statement[2].string_value(), alias,
                         span_of(statement[2], text)});
    }
  }
  return imports;
}

void check_prefixes(const Module& module, Tokens tokens) {
  for (const Tokens statement : split_statements(tokens)) {
    for (const Token& token : statement) {
      if (token.is_macro()) {
        check_macro_definition(token, span_of(token, module.text), module.kind, &token == statement.data());
      }
      if (!token.prefix().empty()) check_prefix(module, token);
    }
  }
}

void collect_exports(Module& module, const SourceMap& sources) {
  if (module.kind == FileKind::program) return;
  for (const Node* statement : module.tree.statements) {
    if (statement->kind == syntax::NodeKind::binding) continue;
    fail("expression-in-library", "a library's top level holds only bindings and imports", statement->span);
  }
  for (const Node* name : top_level_names(module.tree)) {
    const Token& token = name->token;
    if (token.prefix() == "l") module.exports.emplace(token.stem());
    if (token.prefix() != "m" || module.kind != FileKind::macro_library) continue;
    if (!token.is_macro()) {
      fail("misdefined-macro", "an `m:` name is a macro, so it ends in `<`; a private name takes `h:`",
           name->span);
    }
    if (!module.macros.emplace(token.stem(), read_contract(sources, name->span)).second) {
      fail("duplicate-definition", fmt::format("`{}` is defined twice", token.text), name->span);
    }
  }
  for (const auto& [name, contract] : module.macros) {
    if (contract.draws.empty() || (contract.draws != name && module.macros.contains(contract.draws)))
      continue;
    fail("bad-contract", "`draws:` must name another macro of this library", contract.draws_line);
  }
}

void fail_not_exported(const Token& name, Span span, std::span<const std::string_view> known) {
  std::string list;
  for (const std::string_view stem : known) list += fmt::format("{}{}", list.empty() ? "" : ", ", stem);
  fail("not-exported",
       fmt::format("the library imported as `{}:` does not export `{}`; it exports {}", name.prefix(),
                   name.stem(), list.empty() ? "nothing of that kind" : list),
       span);
}

}  // namespace xetal::macros
