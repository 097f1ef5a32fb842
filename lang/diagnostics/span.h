#pragma once

#include <cstdint>

namespace xetal {

/// A range of bytes in one file of a SourceMap. File 0 is nowhere.
struct Span {
  uint32_t file = 0;
  uint32_t begin = 0;
  uint32_t end = 0;

  [[nodiscard]] bool placed() const { return file != 0; }
  friend bool operator==(const Span&, const Span&) = default;
};

}  // namespace xetal
