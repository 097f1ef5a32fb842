#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/targets/description.h"
#include "ir/kir/kir.h"

namespace xetal::codegen {

/// One maker's processors, as `--arch` names them.
struct ArchFamily {
  struct Row {
    std::string_view name;
    std::string summary;
  };

  std::string_view heading;  ///< Says how far they have been verified.
  std::string_view prefix;   ///< Of its names, so that it can also answer for those that it lacks.
  std::vector<Row> (*list)();
  /// Raises `unknown-arch`.
  DeviceDescription (*describe)(std::string_view name);
};

std::span<const ArchFamily* const> arch_families();

/// A known device, or an architecture of any family.
std::optional<DeviceDescription> describe_arch(std::string_view name);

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

  /// The device to plan for when `--arch` has this name. Raises `unknown-arch`.
  [[nodiscard]] DeviceDescription describe_for(std::string_view arch) const;
};

std::span<const Target> targets();

/// Raises `unknown-target`, listing those that there are.
const Target& find_target(std::string_view name);

}  // namespace xetal::codegen
