#pragma once

#include <span>
#include <string>
#include <vector>

#include "lang/macros/module.h"

namespace xetal::macros {

struct Import {
  std::string alias;  ///< Without its colon.
  std::string name;
  Span alias_span;
  Span name_span;
};

/// The `u_se<` statements of a text, in order. Raises the error of a malformed one.
std::vector<Import> find_imports(std::span<const syntax::Token> tokens, const syntax::MappedText& text,
                                 core::FileKind kind);

/// Checks each prefix of a module's expanded text against its kind and imports, and where macros are defined.
void check_prefixes(const Module& module, std::span<const syntax::Token> tokens);

/// Fills in the exports and macros of a parsed module, and checks what its top level holds.
void collect_exports(Module& module, const SourceMap& sources);

[[noreturn]] void fail_not_exported(const syntax::Token& name, Span span,
                                    std::span<const std::string_view> known);

}  // namespace xetal::macros
