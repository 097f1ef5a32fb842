#pragma once

#include <string>

#include "lang/syntax/token.h"

namespace xetal::syntax {

/// The longest token at `offset`, which must lie inside the text, judged by its own spelling alone. Of a
/// string it gives only the opening, since no regular expression counts the `#`s that close it.
Token scan(const std::string& text, size_t offset);

}  // namespace xetal::syntax
