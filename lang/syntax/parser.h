#pragma once

#include <span>

#include "lang/syntax/tree.h"

namespace xetal::syntax {

/// Parses tokens of `text` as a file's statements. Raises the first error.
Tree parse(std::span<const Token> tokens, const MappedText& text);

/// The same for the statements of a lambda, among which guards may stand.
Tree parse_body(std::span<const Token> tokens, const MappedText& text);

}  // namespace xetal::syntax
