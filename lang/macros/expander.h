#pragma once

#include <span>

#include "lang/macros/loader.h"
#include "lang/macros/module.h"

namespace xetal::macros {

struct ExpansionContext {
  const SourceMap& sources;
  const LoaderOptions& options;
  const Aliases& aliases;
  uint32_t& fresh_names;  ///< How many names `[]G_ENSYM` has made for this file.
  bool lay_out = false;   ///< Breaks the long lines of expansions, for people to read.
};

/// Replaces each macro call in a text by its expansion, outermost first. Imports stay. `tokens` are the
/// text's.
syntax::MappedText expand_macros(const syntax::MappedText& text, std::span<const syntax::Token> tokens,
                                 const ExpansionContext& context);

/// Whether `tokens[index]` is a macro's name that is being called, rather than defined.
bool is_macro_call(std::span<const syntax::Token> tokens, size_t index);

}  // namespace xetal::macros
