#include "lang/text/utf8.h"

#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <cstdint>

namespace xetal {
namespace {

/// Negative for ill-formed bytes.
UChar32 read(std::string_view text, size_t& offset) {
  UChar32 code_point = 0;
  U8_NEXT(reinterpret_cast<const uint8_t*>(text.data()), offset, text.size(), code_point);
  return code_point;
}

}  // namespace

char32_t next_code_point(std::string_view text, size_t& offset) {
  const UChar32 code_point = read(text, offset);
  return code_point < 0 ? replacement_character : static_cast<char32_t>(code_point);
}

std::optional<size_t> find_invalid_utf8(std::string_view text) {
  for (size_t offset = 0; offset < text.size();) {
    const size_t start = offset;
    if (read(text, offset) < 0) return start;
  }
  return std::nullopt;
}

std::u32string decode_utf8(std::string_view text) {
  std::u32string decoded;
  decoded.reserve(text.size());
  for (size_t offset = 0; offset < text.size();) decoded.push_back(next_code_point(text, offset));
  return decoded;
}

void append_utf8(std::string& out, char32_t code_point) {
  if (code_point < 0x80) return out.push_back(static_cast<char>(code_point));
  if (code_point > UCHAR_MAX_VALUE || U_IS_SURROGATE(code_point)) code_point = replacement_character;
  char bytes[U8_MAX_LENGTH];
  size_t length = 0;
  U8_APPEND_UNSAFE(bytes, length, code_point);
  out.append(bytes, length);
}

std::string encode_utf8(std::u32string_view text) {
  std::string encoded;
  encoded.reserve(text.size());
  for (const char32_t code_point : text) append_utf8(encoded, code_point);
  return encoded;
}

size_t count_code_points(std::string_view text) {
  size_t count = 0;
  for (size_t offset = 0; offset < text.size(); ++count) read(text, offset);
  return count;
}

int display_width(char32_t code_point) {
  if (code_point < 0x300) return 1;
  const auto c = static_cast<UChar32>(code_point);
  if (U_GET_GC_MASK(c) & (U_GC_MN_MASK | U_GC_ME_MASK | U_GC_CF_MASK)) return 0;
  const int syllable = u_getIntPropertyValue(c, UCHAR_HANGUL_SYLLABLE_TYPE);
  if (syllable == U_HST_VOWEL_JAMO || syllable == U_HST_TRAILING_JAMO) return 0;
  const int width = u_getIntPropertyValue(c, UCHAR_EAST_ASIAN_WIDTH);
  return width == U_EA_WIDE || width == U_EA_FULLWIDTH ? 2 : 1;
}

size_t display_width(std::string_view text) {
  size_t width = 0;
  for (size_t offset = 0; offset < text.size();) width += display_width(next_code_point(text, offset));
  return width;
}

}  // namespace xetal
