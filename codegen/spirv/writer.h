#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ir/kir/kir.h"

namespace xetal::codegen::spirv {

using Words = std::vector<uint32_t>;

enum class Flavour : uint8_t {
  /// Compute shaders for Vulkan 1.2, in SPIR-V 1.3. They take the bindings below in set 0, the size of a
  /// group as specialisation constants 0 to 2, and the id of the launch's first group as three 32-bit push
  /// constants.
  vulkan,
  /// Kernels for OpenCL, in SPIR-V 1.0, with the parameters of those in OpenCL C.
  opencl,
};

namespace binding {
constexpr uint32_t scalars = 0;  ///< A uniform buffer with 8 bytes for each.
constexpr uint32_t suspect = 1;
constexpr uint32_t tables = 2;  ///< Holds `table_items`.
constexpr uint32_t first_buffer = 3;
}  // namespace binding

/// Rules of IEEE 754 that a Vulkan driver follows for certain only if asked, and may be asked only if it says
/// so.
struct FloatControls {
  bool keeps_special_values = true;  ///< -0.0, infinities and NaN.
  bool keeps_subnormals = false;
  bool rounds_to_nearest = false;
  /// For a driver that would turn x * 0.0 into 0.0 all the same: no Float is known to it before the launch.
  bool hides_constants = false;
};

std::string entry_point(size_t kernel);

/// The items of all of a kernel's tables, 64 bits each. A Vulkan driver may copy a constant array for each
/// work-item, so there they are read from a buffer. The module has them too, as the constant `ENTRY.tables`.
std::vector<int64_t> table_items(const kir::Kernel& kernel);

/// The bytes of a validated module, for kernels of one function and no vectors.
std::string write_module(std::span<const kir::Kernel* const> kernels, Flavour flavour,
                         const FloatControls& controls = {});

}  // namespace xetal::codegen::spirv
