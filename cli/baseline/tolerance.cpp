#include "cli/baseline/tolerance.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "cli/text.h"

namespace xetal::cli {
namespace {

/// A number, or one other byte.
struct Token {
  std::string_view text;
  std::optional<double> real;
  size_t line;
};

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Leaves out what grows and shrinks with the digits of Floats: spaces, and the rules of frames.
std::vector<Token> tokens_of(std::string_view text, size_t line) {
  constexpr std::string_view rule = "─";
  std::vector<Token> tokens;
  while (!text.empty()) {
    size_t length = text.starts_with(rule) ? rule.size() : 1;
    std::optional<double> real;
    if (is_digit(text[0]) || (text[0] == '-' && text.size() > 1 && is_digit(text[1]))) {
      double number = 0;
      length = static_cast<size_t>(std::from_chars(text.begin(), text.end(), number).ptr - text.begin());
      if (text.substr(0, length).find_first_of(".e") != std::string_view::npos) real = number;
    }
    const std::string_view word = text.substr(0, length);
    if (word != " " && word != "-" && word != rule) tokens.push_back({word, real, line});
    // The sign of an infinity is no rule.
    if (text.starts_with("-inf")) tokens.push_back({word, {}, line});
    line += word == "\n";
    text.remove_prefix(length);
  }
  return tokens;
}

void measure_value(Closeness& closeness, std::string_view expected_text, std::string_view got_text,
                   size_t line) {
  const std::vector<Token> expected = tokens_of(expected_text, line);
  const std::vector<Token> got = tokens_of(got_text, line);
  std::optional<double> largest;
  for (const Token& token : expected) {
    if (token.real) largest = std::max(largest.value_or(0), std::abs(*token.real));
  }
  for (size_t i = 0; i < std::min(expected.size(), got.size()); ++i) {
    if (expected[i].text == got[i].text) continue;
    const std::string place =
        fmt::format("line {}: expected `{}`, got `{}`", expected[i].line, expected[i].text, got[i].text);
    if (!expected[i].real || !got[i].real) {
      const bool are_numbers = is_digit(expected[i].text.back()) && is_digit(got[i].text.back());
      closeness = {.is_alike = false,
                   .place = are_numbers ? place : fmt::format("line {} differs", expected[i].line)};
      return;
    }
    const double difference = std::abs(*expected[i].real - *got[i].real);
    if (difference > 0 && difference / *largest > closeness.worst_error)
      closeness = {.worst_error = difference / *largest, .place = place};
  }
  if (!largest || expected.size() != got.size())
    closeness = {.is_alike = false, .place = fmt::format("the value from line {} differs", line)};
}

}  // namespace

Closeness measure_closeness(std::string_view expected, std::span<const std::string> printed) {
  Closeness closeness;
  size_t line = 1;
  std::string got;
  for (const std::string& piece : printed) {
    got += piece;
    if (!got.ends_with('\n') && &piece != &printed.back()) continue;
    // The baseline does not say where a value ends, but it has as many lines.
    const auto lines = static_cast<size_t>(std::ranges::count(got, '\n'));
    size_t length = got.ends_with('\n') ? 0 : expected.size();
    for (size_t i = 0; i < lines && length < expected.size(); ++i)
      length = std::min(expected.find('\n', length), expected.size() - 1) + 1;
    if (expected.substr(0, length) != got) measure_value(closeness, expected.substr(0, length), got, line);
    if (!closeness.is_alike) return closeness;
    expected.remove_prefix(length);
    line += lines;
    got.clear();
  }
  return expected.empty() ? closeness : Closeness{.is_alike = false};
}

}  // namespace xetal::cli
