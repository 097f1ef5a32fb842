#include "lang/syntax/lexer.h"

#include <fmt/core.h>

#include <algorithm>

#include "lang/diagnostics/diagnostic.h"
#include "lang/syntax/scanner.h"
#include "lang/text/utf8.h"

namespace xetal::syntax {
namespace {

using enum TokenKind;

constexpr int max_code_nesting = 64;

/// A lexical error, placed by offsets.
struct Fault {
  std::string_view code;
  std::string message;
  size_t begin = 0;
  size_t end = 0;
};
using Verdict = std::optional<Fault>;

bool is_one_of(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

/// Takes each token from the scanner and judges it by its neighbours.
class Lexer {
 public:
  explicit Lexer(const std::string& text, size_t start = 0)
      : text_(text), token_{blank, static_cast<uint32_t>(start), {}} {}

  [[nodiscard]] bool done() const { return token_.end() == text_.size(); }
  [[nodiscard]] const Token& token() const { return token_; }

  /// Moves to the next token. After a fault it is an `error` that covers the faulty text.
  Verdict advance() {
    if (token_.kind != blank) last_solid_ = token_.kind;
    touching_ = token_.text.empty() ? newline : token_.kind;
    token_ = scan(text_, token_.end());
    Verdict fault = judge();
    if (fault) {
      token_.kind = error;
      end_token_at(std::max<size_t>(token_.end(), fault->end));
    }
    return fault;
  }

 private:
  [[nodiscard]] char at(size_t offset) const { return offset < text_.size() ? text_[offset] : '\0'; }
  [[nodiscard]] char next() const { return at(token_.end()); }
  [[nodiscard]] bool after_space() const { return touching_ == blank || touching_ == newline; }
  void end_token_at(size_t end) { token_.text = {token_.text.data(), end - token_.begin}; }

  [[nodiscard]] Fault at_token(std::string_view code, std::string message) const {
    return {code, std::move(message), token_.begin, token_.end()};
  }
  [[nodiscard]] Fault at_character(size_t offset, std::string_view code, std::string message) const {
    size_t end = offset;
    next_code_point(text_, end);
    return {code, std::move(message), offset, end};
  }
  [[nodiscard]] Verdict require(bool holds, std::string_view code, const char* message) const {
    return holds ? Verdict() : at_token(code, message);
  }

  Verdict judge() {
    switch (token_.kind) {
      case variable:
      case function: return judge_name();
      case number: return judge_number();
      case string:
      case code_string: return read_string();
      case exponent: return judge_caret();
      case symbol: return token_.text == "^" ? judge_caret() : Verdict();
      case wild:
        if (touching_ == close_paren) token_.kind = apply;
        return {};
      case quote:
        return require(is_letter(next()) || is_one_of(next(), "{[+-*/^=!<>&|"), "bad-quote",
                       "a quote must touch the function that it quotes, as in `'+` or `'n_eg`");
      case lazy:
        return require(is_letter(next()) || text_.compare(token_.end(), 2, "_u") == 0, "bad-lazy",
                       "`~` must touch the name of the parameter that it makes lazy");
      case guard: return require(after_space(), "bad-guard", "put a space before the `?` of a guard");
      case label:
        return require(is_letter(next()) || next() == '(', "bad-label",
                       "`$` must touch the name or the `(` that it labels");
      case error: return explain_error();
      default: return {};
    }
  }

  [[nodiscard]] Fault explain_error() const {
    const char first = token_.text[0];
    if (first == '_') {
      return at_token("bad-lambda-arg", "only `_l`, `_r`, `_l_`, `_r_` and `_u` start with an underscore");
    }
    if (is_letter(first) && next() == ':') {
      return {"unexpected-char", "`::` has no meaning: types are inferred, never written", token_.end() - 1,
              token_.end()};
    }
    if (is_letter(first)) {
      if (is_one_of(next(), " \t") && (last_solid_ == open_paren || last_solid_ == comma)) {
        return at_token("record-field", "the parts of a tuple have no names");
      }
      return at_token("bad-namespace", "a prefix must touch the name that it qualifies");
    }
    size_t end = token_.begin;
    const auto c = static_cast<uint32_t>(next_code_point(text_, end));
    if (c >= 0x80) {
      return at_character(
          token_.begin, "non-ascii",
          fmt::format("only strings and comments may hold U+{:04X}: code is typed in ASCII", c));
    }
    return at_token("unexpected-char",
                    c < ' ' || c == 0x7F
                        ? fmt::format("no token starts with the control character U+{:04X}", c)
                        : fmt::format("no token starts with `{}`", first));
  }

  [[nodiscard]] Verdict judge_name() const {
    const std::string_view prefix = token_.prefix();
    if (!is_ordinary_prefix(prefix) && !std::all_of(prefix.begin(), prefix.end(), is_upper)) {
      return Fault{"bad-namespace", "a prefix is a lower-case letter, then lower-case letters and digits",
                   token_.begin, token_.begin + prefix.size() + 1};
    }
    if (token_.is_system_name() && std::any_of(token_.text.begin(), token_.text.end(), is_lower)) {
      return at_token("bad-name", "a system name is written in upper case");
    }
    const std::string_view axes = token_.axes();
    for (size_t i = 0; i < axes.size(); ++i) {
      if (axes[i] != '0' && axes.find(axes[i]) == i) continue;
      return at_character(token_.end() - axes.size() + i, "bad-axis",
                          "a subscript lists different axes, each one digit from 1 to 9");
    }
    return judge_after_name();
  }

  [[nodiscard]] Verdict judge_after_name() const {
    const size_t end = token_.end();
    const size_t bang = token_.text.ends_with('!') ? end - 1 : end;
    const bool is_function = token_.kind == function;
    if (text_.compare(bang, 2, "!=") == 0) {
      return Fault{"ambiguous-bang", "this `!` could end the name or start `!=`: write `n != 2` or `n! = 2`",
                   bang, bang + 2};
    }
    if (is_function && is_mark(token_.text.back()) && (is_alphanumeric(next()) || is_mark(next()))) {
      return at_character(
          end, "bad-mark",
          fmt::format("`{}` is the last character of the name `{}`: put a space before or after it",
                      token_.text.back(), token_.text));
    }
    if (next() == '_') {
      return at_character(end, "bad-name",
                          is_function ? "a name has one underline; a second `_` must start an axis subscript"
                                      : "the `_` of a function name must come directly after a letter");
    }
    if (is_function && is_letter(next())) {
      return at_character(end, "bad-name", "an axis subscript holds only digits");
    }
    if (is_function && next() == '@') {
      return at_character(end, "no-niladic-sugar", fmt::format("write `{} @`, with a space", token_.text));
    }
    if (next() == '"') return at_character(end, "bad-string", "put a space between a name and a string");
    return {};
  }

  [[nodiscard]] Verdict judge_number() const {
    if (token_.text[0] == '-' && !after_space() && !is_one_of(text_[token_.begin - 1], "({[;,")) {
      return at_character(token_.begin, "ambiguous-minus",
                          "this `-` could subtract or be a sign: put a space after it, or before it");
    }
    return judge_numeral();
  }

  [[nodiscard]] Verdict judge_numeral() const {
    const size_t end = token_.end();
    const auto lacks = [&](const char* set) {
      return token_.text.find_first_of(set) == std::string_view::npos;
    };
    const size_t begin = token_.begin + (token_.kind == exponent ? 1 : 0);
    if (next() == '.' && lacks(".eE"))
      return Fault{"bad-number", "a digit must follow the point", begin, end + 1};
    if (is_one_of(next(), "eE") && lacks("eE")) {
      return at_character(end, "bad-number", "digits, with a `-` or no sign, must follow the `e`");
    }
    if (is_letter(next()) || is_one_of(next(), "_.@")) {
      return at_character(end, "bad-number", fmt::format("`{}` may not touch a number", next()));
    }
    if (token_.number()) return {};
    return Fault{
        "number-out-of-range",
        lacks(".eE") ? "this number does not fit a 64-bit Int" : "this number is too large for a Float",
        begin, end};
  }

  Verdict judge_caret() {
    if (after_space()) {
      token_.kind = symbol;
      end_token_at(token_.begin + 1);
      return {};
    }
    if (touching_ == symbol) return at_character(token_.begin, "bad-power", "a symbol takes no repeat count");
    const bool repeats = touching_ == function;
    if (!repeats && touching_ != number && touching_ != variable && touching_ != argument &&
        touching_ != close_paren) {
      return at_character(
          token_.begin, "bad-exponent",
          "nothing here can take an exponent; the power function `^` needs a space before it");
    }
    if (token_.kind != exponent) {
      const size_t place = is_letter(next()) ? token_.end() : token_.begin;
      return repeats ? at_character(place, "bad-power",
                                    "a repeat count is a literal; use `p_ower` to compute one")
                     : at_character(place, "bad-exponent",
                                    "an exponent is a literal; write `x ^ n` to compute one");
    }
    if (Verdict fault = judge_numeral(); fault || !repeats) return fault;
    const Number count = *token_.number();
    if (count == Number(int64_t{-1}))
      return at_token("reserved-superscript", "`^-1` is reserved for inverses");
    return require(std::holds_alternative<int64_t>(count) && std::get<int64_t>(count) >= 0, "bad-power",
                   "a repeat count is a whole number, 0 or more");
  }

  Verdict read_string() {
    const bool one_line = token_.text.size() == 1;
    const std::string closing = token_.closing();
    Verdict fault;
    size_t end = token_.end();
    if (token_.has_escapes()) {
      for (; end < text_.size() && text_[end] != '"' && !(one_line && text_[end] == '\n'); ++end) {
        if (text_[end] != '\\' || end + 1 == text_.size()) continue;
        if (unescape(text_[end + 1]) != '\0') {
          ++end;
        } else if (!fault) {
          fault = at_character(end + 1, "bad-string", R"(the only escapes are \", \\, \n and \t)");
          fault->begin = end;
        }
      }
    } else {
      end = std::min(text_.find(closing, end), text_.size());
    }
    const bool closed = at(end) == '"';
    end_token_at(closed ? end + closing.size() : end);
    if (fault || closed) return fault;
    return at_token("bad-string", fmt::format("this string has no closing `{}`{}", closing,
                                              one_line ? " on its line" : ""));
  }

  const std::string& text_;
  Token token_;
  TokenKind touching_ = newline;    ///< What ends where this token begins.
  TokenKind last_solid_ = newline;  ///< The last token that was not a blank.
};

/// `nesting` counts the code strings around the text. Without it, those in the text go unchecked.
std::vector<Token> tokenize_strictly(const MappedText& text, std::optional<int> nesting) {
  if (const auto offset = find_invalid_utf8(text.str())) {
    fail("unreadable",
         fmt::format("the text is not UTF-8: byte 0x{:02X} is invalid here",
                     static_cast<uint8_t>(text.str()[*offset])),
         text.span(*offset, *offset + 1));
  }
  std::vector<Token> tokens;
  for (Lexer lexer(text.str()); !lexer.done();) {
    if (Verdict fault = lexer.advance()) {
      fail(std::string(fault->code), std::move(fault->message), text.span(fault->begin, fault->end));
    }
    const Token& token = lexer.token();
    if (token.kind == code_string && nesting) {
      if (*nesting == max_code_nesting) {
        fail("too-deep", fmt::format("code strings nest more than {} deep", max_code_nesting),
             span_of(token, text));
      }
      tokenize_strictly(string_contents(token, text), *nesting + 1);
    }
    if (token.kind != blank && token.kind != comment) tokens.push_back(token);
  }
  return tokens;
}

}  // namespace

std::vector<Token> tokenize(const MappedText& text) { return tokenize_strictly(text, 0); }

std::vector<Token> tokenize_outer(const MappedText& text) { return tokenize_strictly(text, std::nullopt); }

std::vector<Token> tokenize_leniently(const std::string& text) {
  std::vector<Token> tokens;
  for (Lexer lexer(text); !lexer.done();) {
    lexer.advance();
    tokens.push_back(lexer.token());
  }
  return tokens;
}

Token token_at(const std::string& text, size_t offset) {
  Lexer lexer(text, offset);
  lexer.advance();
  return lexer.token();
}

std::optional<Token> as_name(const std::string& text) {
  const std::vector<Token> tokens = tokenize_leniently(text);
  if (tokens.size() != 1 || !tokens[0].is_name() || !tokens[0].axes().empty()) return std::nullopt;
  return tokens[0];
}

}  // namespace xetal::syntax
