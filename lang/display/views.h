#pragma once

#include <cstdint>
#include <string>

namespace xetal {
class SourceMap;
}

/// The forms that the commands show of one text, without loading any library. Each raises the text's first
/// error. Only the forms that copy white space can end in a newline.
namespace xetal::display {

/// `lex`: a token to a line.
std::string tokens(const SourceMap& sources, uint32_t file);
/// `parse`: an S-expression for each statement.
std::string tree(const SourceMap& sources, uint32_t file);
/// `core`: the same, desugared.
std::string core(const SourceMap& sources, uint32_t file);
/// `fmt`: fully parenthesised source.
std::string canonical(const SourceMap& sources, uint32_t file);
/// `render`.
std::string decorated(const SourceMap& sources, uint32_t file);
/// `render --raw`: the inverse of `decorated`. Adds the result to `sources` to check that it lexes.
std::string undecorated(SourceMap& sources, uint32_t file);
/// `render --latex`.
std::string latex(const SourceMap& sources, uint32_t file);

}  // namespace xetal::display
