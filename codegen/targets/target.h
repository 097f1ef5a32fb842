#pragma once

#include <span>
#include <string>
#include <string_view>

#include "codegen/targets/description.h"
#include "ir/kir/kir.h"

namespace xetal::codegen {

/// A language that kernels can be written out in.
struct Target {
  std::string_view name;     ///< As `emit --target` takes it.
  std::string_view summary;  ///< For people.
  /// The device to plan for. It need not be present.
  DeviceDescription (*describe)();
  /// The kernels, as the generators wrote them, in one module.
  std::string (*emit)(std::span<const kir::Kernel* const> kernels);
  /// For a binary module: the text that stands for it on standard output.
  std::string (*show)(std::string_view module) = nullptr;
};

std::span<const Target> targets();

/// Raises `unknown-target`, listing those that there are.
const Target& find_target(std::string_view name);

}  // namespace xetal::codegen
