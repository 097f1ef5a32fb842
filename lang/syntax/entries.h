#pragma once

#include <string_view>
#include <vector>

namespace xetal::syntax {

/// Whether the text ends inside a bracket, or inside a string of a kind that may span lines.
bool is_unfinished(std::string_view text);

/// Cuts text into lines, without their newlines, keeping together those that one bracket or string spans.
std::vector<std::string_view> split_entries(std::string_view text);

}  // namespace xetal::syntax
