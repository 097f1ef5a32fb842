#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace xetal {

inline constexpr char32_t replacement_character = 0xFFFD;

/// Reads the code point at `offset` and moves past it. Ill-formed bytes read as U+FFFD.
char32_t next_code_point(std::string_view text, size_t& offset);

/// The offset of the first ill-formed byte, if there is one.
std::optional<size_t> find_invalid_utf8(std::string_view text);

/// Ill-formed bytes become U+FFFD.
std::u32string decode_utf8(std::string_view text);

/// Surrogates and values beyond U+10FFFF become U+FFFD.
void append_utf8(std::string& out, char32_t code_point);
std::string encode_utf8(std::u32string_view text);

size_t count_code_points(std::string_view text);

/// Terminal columns: 0 for a combining or format character, 2 for a wide one, else 1.
int display_width(char32_t code_point);
size_t display_width(std::string_view text);

}  // namespace xetal
