#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/llvm/native_compiler.h"
#include "codegen/targets/description.h"

/// The processors that LLVM's road leads to, as `--arch` names them.
namespace xetal::codegen {

struct ArchFamily {
  struct Row {
    std::string_view name;
    std::string summary;
  };

  std::string_view heading;  ///< Says how far they have been verified.
  std::string_view prefix;   ///< Of its names, so that it can also answer for those that it lacks.
  std::vector<Row> (*list)();
  /// These two raise `unknown-arch`.
  DeviceDescription (*describe)(std::string_view name);
  std::string (*write)(std::span<const kir::Kernel* const> kernels, std::string_view name, NativeForm form);
};

extern const ArchFamily nvidia_archs;
extern const ArchFamily amd_archs;
extern const ArchFamily apple_archs;

std::span<const ArchFamily* const> arch_families();
/// By the prefix; null if there is none.
const ArchFamily* family_of(std::string_view name);

/// A known device, or an architecture of any family.
std::optional<DeviceDescription> describe_arch(std::string_view name);
/// Raises `unknown-arch`. `kind` is a word and a space, or nothing.
[[noreturn]] void refuse_arch(std::string_view name, std::string_view kind);

/// A level of CPU such as `x86-64-v3`; with no name, this machine's CPU. Raises `unknown-arch`.
const CpuTarget& cpu_level(std::string_view name);
DeviceDescription describe_level(std::string_view name, int threads = 0);
bool host_runs(const CpuTarget& level);

}  // namespace xetal::codegen
