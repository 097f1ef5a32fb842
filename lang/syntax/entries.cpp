#include "lang/syntax/entries.h"

#include "lang/syntax/lexer.h"

namespace xetal::syntax {
namespace {

size_t depth_after(const Token& token, size_t depth) {
  if (token.is_opener()) return depth + 1;
  return token.is_closer() && depth > 0 ? depth - 1 : depth;
}

}  // namespace

bool is_unfinished(std::string_view text) {
  // The newline ends every faulty token but a string that is still open.
  const std::string line = std::string(text) + '\n';
  const std::vector<Token> tokens = tokenize_leniently(line);
  if (const Token& last = tokens.back(); last.kind == TokenKind::error) return !last.text.starts_with('"');
  size_t depth = 0;
  for (const Token& token : tokens) depth = depth_after(token, depth);
  return depth > 0;
}

std::vector<std::string_view> split_entries(std::string_view text) {
  const std::string terminated(text);
  std::vector<std::string_view> entries;
  size_t start = 0;
  size_t depth = 0;
  for (const Token& token : tokenize_leniently(terminated)) {
    depth = depth_after(token, depth);
    if (token.kind != TokenKind::newline || depth > 0) continue;
    entries.push_back(text.substr(start, token.begin - start));
    start = token.end();
  }
  if (start < text.size()) entries.push_back(text.substr(start));
  return entries;
}

}  // namespace xetal::syntax
