#pragma once

#include <compare>
#include <string>
#include <string_view>

#include "ir/kir/kir.h"

namespace xetal::kir {

/// Wide enough to stand for what was hashed. The same in every process.
struct Hash {
  uint64_t low = 0;
  uint64_t high = 0;
  friend auto operator<=>(const Hash&, const Hash&) = default;
};

/// Covers every field of the kernel. Builder, `parse` and `vectorise` number values and blocks in program
/// order, so kernels of theirs that print alike hash alike.
Hash hash(const Kernel& kernel);
Hash hash_bytes(std::string_view bytes);

/// 32 hexadecimal digits.
std::string to_hex(Hash hash);

}  // namespace xetal::kir

template <>
struct std::hash<xetal::kir::Hash> {
  size_t operator()(const xetal::kir::Hash& key) const noexcept { return key.low; }
};
