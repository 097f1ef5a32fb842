#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "lang/syntax/token.h"

/// What the decorated, LaTeX and coloured forms share.
namespace xetal::display {

/// Replaces a range of a text. Working by edits leaves all else, such as a code string's escapes, as typed.
struct Edit {
  size_t begin = 0;
  size_t end = 0;
  std::string text;
};
using Edits = std::vector<Edit>;

/// Expects the edits in order.
std::string edited(std::string_view text, const Edits& edits);

/// A code string with the edits that `find` makes for its value.
std::string edited_inside(const syntax::Token& code, const std::function<Edits(const std::string&)>& find);

enum class CommentKind : uint8_t { plain, doc, heading };
CommentKind comment_kind(std::string_view text, const syntax::Token& comment);
bool starts_line(std::string_view text, size_t offset);

/// For each token, whether it is a parenthesis of some `(e)_`.
std::vector<bool> applied_parentheses(std::span<const syntax::Token> tokens);

/// One token of `text` in decorated form.
std::string draw(std::string_view text, const syntax::Token& token, bool applied);

}  // namespace xetal::display
