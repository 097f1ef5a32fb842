#pragma once

#include <array>
#include <map>

#include "runtime/cache/disk_cache.h"
#include "runtime/devices/device.h"
#include "runtime/devices/vulkan/context.h"

namespace xetal::runtime::vulkan {

/// One kernel. The driver compiles it at its first launch with each size of group.
class Shader final : public DeviceKernel {
 public:
  /// `module` has been validated.
  Shader(Context context, std::string_view module, const kir::Kernel& source);

  /// Keeps the driver's pipeline cache for each in the disk cache.
  const Shared<VkPipeline>& pipeline(const std::array<int, 3>& group_size) const;

  Shared<VkDescriptorSetLayout> set_layout;
  Shared<VkPipelineLayout> layout;
  std::vector<int64_t> table_items;
  mutable std::shared_ptr<Memory> tables;  ///< Uploaded at the first launch.

 private:
  Shared<VkPipeline> compile(const std::array<int, 3>& group_size) const;

  Context context_;
  Shared<VkShaderModule> module_;
  kir::Hash hash_;
  mutable std::map<std::array<int, 3>, Shared<VkPipeline>> pipelines_;
};

/// A module for each kernel, since a driver reads the whole of one for each pipeline.
std::unique_ptr<Program> compile_shaders(const Context& context, std::span<const kir::Kernel* const> kernels);
/// Raises `bad-spirv` unless each module is valid.
std::unique_ptr<Program> load_shaders(const Context& context, std::string_view binary);

}  // namespace xetal::runtime::vulkan
