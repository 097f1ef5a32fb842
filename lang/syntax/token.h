#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "lang/syntax/mapped_text.h"

namespace xetal::syntax {

enum class TokenKind : uint8_t {
#define XETAL_TOKEN(kind, ...) kind,
#include "lang/syntax/tokens.def"
#undef XETAL_TOKEN
};

using Number = std::variant<int64_t, double>;

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
constexpr bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool is_letter(char c) { return is_lower(c) || is_upper(c); }
constexpr bool is_alphanumeric(char c) { return is_letter(c) || is_digit(c); }
/// A character that may end a function's name.
constexpr bool is_mark(char c) {
  return std::string_view("|-/\\+*<>~!?%$&").find(c) != std::string_view::npos;
}

/// Prefixes are given without their colon.
bool is_ordinary_prefix(std::string_view prefix);
/// `g1`, `g2`, ...: the prefixes of the names that `[]G_ENSYM` makes.
bool is_fresh_prefix(std::string_view prefix);

/// A view of the text that was lexed, which must stay where it is.
struct Token {
  TokenKind kind = TokenKind::error;
  uint32_t begin = 0;
  std::string_view text;

  [[nodiscard]] uint32_t end() const { return begin + static_cast<uint32_t>(text.size()); }

  [[nodiscard]] bool is_name() const { return kind == TokenKind::variable || kind == TokenKind::function; }
  [[nodiscard]] bool is_string() const { return kind == TokenKind::string || kind == TokenKind::code_string; }
  [[nodiscard]] bool is_separator() const {
    return kind == TokenKind::newline || kind == TokenKind::semicolon;
  }
  [[nodiscard]] bool is_opener() const;
  [[nodiscard]] bool is_closer() const;
  [[nodiscard]] bool is_macro() const { return kind == TokenKind::function && name().ends_with('<'); }

  /// The parts of a name. For `u:r_ot_12` they are `u`, `u:r_ot`, `r_ot` and `12`.
  [[nodiscard]] std::string_view prefix() const;
  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] std::string_view stem() const;
  [[nodiscard]] std::string_view axes() const;
  [[nodiscard]] bool is_system_name() const { return text.starts_with("[]"); }
  /// A name whose meaning comes from the scopes around it.
  [[nodiscard]] bool is_lexical() const;

  /// Of a number or an exponent. Nothing if it is out of range, which the lexer refuses.
  [[nodiscard]] std::optional<Number> number() const;

  /// The parts of a string: `r#"`, `"#` and what lies between.
  [[nodiscard]] std::string_view opening() const { return text.substr(0, text.find('"') + 1); }
  [[nodiscard]] std::string closing() const;
  [[nodiscard]] std::string_view inside() const;
  [[nodiscard]] bool has_escapes() const { return text.starts_with('"') || text.starts_with("c\""); }
  [[nodiscard]] std::string string_value() const;
};

inline Span span_of(const Token& token, const MappedText& text) {
  return text.span(token.begin, token.end());
}

/// The value of a string token of `text`, mapped to where it is written.
MappedText string_contents(const Token& token, const MappedText& text);

/// The shortest literal that reads back as the number.
std::string spell(Number number);

/// What the letter after a backslash stands for, or 0.
char unescape(char letter);
/// `text` as it is written between the quotes of a plain string.
std::string escape(std::string_view text);

/// The runs of tokens between the separators that no bracket encloses. Empty runs are left out.
std::vector<std::span<const Token>> split_statements(std::span<const Token> tokens);

inline constexpr size_t unmatched = SIZE_MAX;
/// For each bracket the index of its partner, of whatever shape; else `unmatched`.
std::vector<size_t> match_brackets(std::span<const Token> tokens);

}  // namespace xetal::syntax
