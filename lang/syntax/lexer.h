#pragma once

#include <optional>
#include <vector>

#include "lang/syntax/token.h"

namespace xetal::syntax {

/// The tokens of a text, without blanks and comments. Raises the first lexical error, one inside a code
/// string included.
std::vector<Token> tokenize(const MappedText& text);

/// The same, but takes the inside of code strings on trust: a macro's contract decides how to judge it.
std::vector<Token> tokenize_outer(const MappedText& text);

/// Tokens that cover every byte, with blanks and comments, and an `error` wherever the text does not lex.
std::vector<Token> tokenize_leniently(const std::string& text);

/// The token that starts at `offset`, read leniently and as if nothing came before it.
Token token_at(const std::string& text, size_t offset);

/// The token, if the text is exactly one variable or function name.
std::optional<Token> as_name(const std::string& text);

}  // namespace xetal::syntax
