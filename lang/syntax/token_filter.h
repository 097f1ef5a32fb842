#pragma once

#include <span>
#include <vector>

#include "lang/syntax/token.h"

namespace xetal::syntax {

/// What the innermost open bracket holds.
enum class Context : uint8_t { file, body, parameters, pattern, parentheses, train };

/// Turns tokens into the grammar's terminals, making the three decisions that need more than one token of
/// lookahead: whether a newline separates, a `{` has parameters, and a `(` opens a pattern.
class TokenFilter {
 public:
  TokenFilter(std::span<const Token> tokens, const MappedText& text, Context outermost);

  /// The next terminal, or 0 at the end. Raises `too-deep` and `unclosed`.
  int advance();

  /// The token of that terminal; null at the end.
  [[nodiscard]] const Token* current() const { return current_; }

  /// Raises the error that fits the current terminal being out of place.
  [[noreturn]] void reject() const;

 private:
  struct Bracket {
    const Token* opener;
    Context context;
  };

  [[nodiscard]] bool is(size_t index, TokenKind kind) const;
  [[nodiscard]] bool at_statement_start() const;
  int open(Context context, int terminal);
  int open_brace();
  int open_paren();
  [[noreturn]] void reject_token(const Token& token) const;

  std::span<const Token> tokens_;
  const MappedText& text_;
  std::vector<size_t> partners_;
  std::vector<Bracket> open_;
  size_t next_ = 0;
  const Token* current_ = nullptr;
  const Token* previous_ = nullptr;
  Context context_;  ///< Where the current token stands.
};

}  // namespace xetal::syntax
