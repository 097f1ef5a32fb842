#pragma once

#include <span>
#include <string>
#include <string_view>

#include "codegen/targets/architectures.h"
#include "ir/kir/kir.h"

namespace xetal::codegen {

struct HostWork;

/// A language that kernels can be written out in.
struct Target {
  std::string_view name;     ///< As `emit --target` takes it.
  std::string_view summary;  ///< For people.
  /// The device to plan for. It need not be present.
  DeviceDescription (*describe)();
  /// The kernels, as the generators wrote them, in one module.
  std::string (*emit)(std::span<const kir::Kernel* const> kernels, const DeviceDescription& device);
  const ArchFamily* archs = nullptr;  ///< If the code depends on the device's `arch`.
  /// For a binary module: the text that stands for it on standard output.
  std::string (*show)(std::string_view module) = nullptr;
  /// For a language that has the host's code too: what follows the kernels.
  std::string (*host)(const HostWork& work) = nullptr;

  /// Whether the kernels of an architecture of any family can be written in it.
  [[nodiscard]] bool takes_any_arch() const { return name == "llvm" || name == "asm"; }
  /// The device to plan for when `--arch` has this name. Raises `unknown-arch`.
  [[nodiscard]] DeviceDescription describe_for(std::string_view arch) const;
};

std::span<const Target> targets();

/// Raises `unknown-target`, listing those that there are.
const Target& find_target(std::string_view name);

}  // namespace xetal::codegen
