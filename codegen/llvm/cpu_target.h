#pragma once

#include <string>
#include <string_view>

namespace xetal::codegen {

/// A CPU to compile for, in LLVM's words.
struct CpuTarget {
  std::string triple;
  std::string model;
  std::string features;  ///< Such as `+avx2,+fma,-avx512f`. Lists all that the CPU has.

  [[nodiscard]] bool has(std::string_view feature) const;
  [[nodiscard]] bool is_x86() const { return triple.starts_with("x86_64"); }
  [[nodiscard]] int vector_bytes() const { return has("avx512f") ? 64 : has("avx2") ? 32 : 16; }
  [[nodiscard]] int vector_registers() const { return is_x86() && !has("avx512f") ? 16 : 32; }
  [[nodiscard]] bool has_fma() const { return !is_x86() || has("fma"); }
};

/// Asks the CPU once. Does not start LLVM.
const CpuTarget& host_cpu();

}  // namespace xetal::codegen
