#include "lang/macros/layout.h"

#include <algorithm>
#include <utility>

#include "lang/syntax/lexer.h"
#include "lang/text/utf8.h"

namespace xetal::macros {
namespace {

using syntax::Token;
using syntax::TokenKind;

constexpr size_t max_columns = 80;
constexpr size_t step = 2;
/// Beyond this there is no room left to gain, which also bounds the recursion.
constexpr size_t max_indent = 60;

std::string_view last_line(std::string_view text) { return text.substr(text.rfind('\n') + 1); }

bool has_long_line(std::string_view text) {
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    if (count_code_points(text.substr(start, end - start)) > max_columns) return true;
  }
  return false;
}

class Layout {
 public:
  Layout(const std::string& text, size_t column)
      : tokens_(syntax::tokenize_leniently(text)), partners_(match_brackets(tokens_)), column_(column) {}

  std::string run(size_t indent) {
    statements(0, tokens_.size(), indent, false);
    return std::move(out_);
  }

 private:
  [[nodiscard]] bool is(size_t index, TokenKind kind) const { return tokens_[index].kind == kind; }

  /// The index after the token, or after the group that it opens.
  [[nodiscard]] size_t skip(size_t index) const {
    return (tokens_[index].is_opener() && partners_[index] != syntax::unmatched ? partners_[index] : index) +
           1;
  }

  [[nodiscard]] std::string_view text(size_t begin, size_t end) const {
    return {tokens_[begin].text.data(), tokens_[end - 1].end() - tokens_[begin].begin};
  }

  [[nodiscard]] bool fits(size_t begin, size_t end) const {
    const std::string_view flat = text(begin, end).substr(0, 4 * max_columns);
    return flat.find('\n') == std::string_view::npos && column_ + count_code_points(flat) <= max_columns;
  }

  void write(std::string_view text) {
    out_ += text;
    column_ = count_code_points(last_line(text)) + (text.find('\n') == std::string_view::npos ? column_ : 0);
  }

  void new_line(size_t indent) { write('\n' + std::string(indent, ' ')); }

  void statements(size_t begin, size_t end, size_t indent, bool break_first) {
    bool needs_break = break_first;
    for (size_t stop = begin; begin < end; begin = ++stop) {
      while (stop < end && !tokens_[stop].is_separator()) stop = skip(stop);
      size_t last = stop;
      while (begin < last && is(begin, TokenKind::blank)) ++begin;
      while (begin < last && is(last - 1, TokenKind::blank)) --last;
      if (begin == last) continue;
      if (std::exchange(needs_break, true)) new_line(indent);
      expression(begin, last, indent, false);
    }
  }

  /// A newline would end the statement, unless `in_parentheses`.
  void expression(size_t begin, size_t end, size_t indent, bool in_parentheses) {
    if (begin == end) return;
    if (fits(begin, end) || indent > max_indent) return write(text(begin, end));
    for (size_t i = begin; i < end; i = skip(i)) {
      const size_t next = skip(i);
      if (is(i, TokenKind::newline)) {
        new_line(indent);
        if (next < end && is(next, TokenKind::blank)) i = next;
      } else if (in_parentheses && is(i, TokenKind::blank) && next < end && wants_break(next, end)) {
        new_line(indent);
      } else if (next == i + 1 || fits(i, is(i, TokenKind::open_brace) ? next_lambda(next, end) : next)) {
        write(text(i, next));
      } else if (is(i, TokenKind::open_brace)) {
        lambda(i, next - 1, indent);
      } else {
        write(tokens_[i].text);
        expression(i + 1, next - 1, indent + step, true);
        write(tokens_[next - 1].text);
      }
    }
  }

  /// Whether the run of touching tokens at `begin` should start a line. A lambda breaks inside instead.
  [[nodiscard]] bool wants_break(size_t begin, size_t end) const {
    size_t stop = begin;
    for (; stop < end && !is(stop, TokenKind::blank) && !is(stop, TokenKind::newline); stop = skip(stop)) {
      if (is(stop, TokenKind::open_brace)) return false;
    }
    return stop > begin && !fits(begin - 1, stop);
  }

  [[nodiscard]] size_t next_lambda(size_t index, size_t end) const {
    while (index < end && !is(index, TokenKind::open_brace) && !is(index, TokenKind::newline))
      index = skip(index);
    return index;
  }

  void lambda(size_t open, size_t close, size_t indent) {
    size_t body = open + 1;
    while (body < close && !is(body, TokenKind::arrow)) body = skip(body);
    body = body < close ? body + 1 : open + 1;
    write(text(open, body));
    statements(body, close, indent + step, true);
    new_line(indent);
    write(tokens_[close].text);
  }

  std::vector<Token> tokens_;
  std::vector<size_t> partners_;
  size_t column_;
  std::string out_;
};

}  // namespace

std::string lay_out(const std::string& expansion, std::string_view before) {
  if (!has_long_line(expansion)) return expansion;
  const std::string_view line = last_line(before);
  return Layout(expansion, count_code_points(line)).run(std::min(line.find_first_not_of(" \t"), line.size()));
}

}  // namespace xetal::macros
