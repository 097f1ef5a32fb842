#include "lang/primitives/png.h"

#include <array>

namespace xetal::primitives {
namespace {

std::string big_endian(uint32_t word) {
  return {static_cast<char>(word >> 24), static_cast<char>(word >> 16), static_cast<char>(word >> 8),
          static_cast<char>(word)};
}

uint32_t crc32(std::string_view bytes) {
  static constexpr auto table = [] {
    std::array<uint32_t, 256> remainders{};
    for (uint32_t byte = 0; byte < 256; ++byte) {
      uint32_t crc = byte;
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) != 0 ? 0xEDB88320 : 0);
      remainders[byte] = crc;
    }
    return remainders;
  }();
  uint32_t crc = ~uint32_t{0};
  for (const unsigned char byte : bytes) crc = table[(crc ^ byte) & 0xFF] ^ (crc >> 8);
  return ~crc;
}

std::string chunk(const std::string& name_and_data) {
  return big_endian(name_and_data.size() - 4) + name_and_data + big_endian(crc32(name_and_data));
}

/// A zlib stream of stored blocks (RFC 1950 and 1951).
std::string stored_stream(std::string_view bytes) {
  std::string stream = "\x78\x01";
  uint32_t sum = 1;
  uint32_t sum_of_sums = 0;
  while (!bytes.empty()) {
    const std::string_view block = bytes.substr(0, 0xFFFF);
    bytes.remove_prefix(block.size());
    stream += static_cast<char>(bytes.empty());
    for (const size_t length : {block.size(), ~block.size()}) {
      stream += {static_cast<char>(length), static_cast<char>(length >> 8)};
    }
    stream += block;
    for (const unsigned char byte : block) {
      sum = (sum + byte) % 65521;
      sum_of_sums = (sum_of_sums + sum) % 65521;
    }
  }
  return stream + big_endian(sum_of_sums << 16 | sum);
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t start = 0; start < bytes.size(); start += 3) {
    const std::string_view group = bytes.substr(start, 3);
    uint32_t bits = 0;
    for (size_t i = 0; i < group.size(); ++i) bits |= static_cast<unsigned char>(group[i]) << (16 - 8 * i);
    for (size_t i = 0; i < 4; ++i) text += i <= group.size() ? digits[bits >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

}  // namespace

std::string png_address(std::string_view pixels, int64_t width, int64_t height) {
  constexpr char unfiltered = 0;
  const std::string eight_bit_rgb = {8, 2, 0, 0, 0};
  std::string rows;
  for (int64_t row = 0; row < height; ++row)
    (rows += unfiltered) += pixels.substr(row * width * 3, width * 3);
  return "data:image/png;base64," +
         base64("\x89PNG\r\n\x1a\n" + chunk("IHDR" + big_endian(width) + big_endian(height) + eight_bit_rgb) +
                chunk("IDAT" + stored_stream(rows)) + chunk("IEND"));
}

}  // namespace xetal::primitives
