#pragma once

#include <string>
#include <vector>

#include "codegen/spirv/writer.h"
#include "runtime/devices/vulkan/driver.h"

namespace xetal::runtime::vulkan {

/// A physical device that can run our shaders.
struct Adapter {
  VkPhysicalDevice handle;
  VkPhysicalDeviceProperties properties;
  VkPhysicalDeviceMemoryProperties memory;
  uint32_t queue_family;
  int64_t max_buffer_bytes;
  bool has_f64;
  codegen::spirv::FloatControls float_controls;
  std::string identity;  ///< The device, its driver and their versions.
};

/// In the order of `find_devices`.
const std::vector<Adapter>& adapters();

/// A logical device with one queue, and with the features that our shaders use.
VkDevice create_device(const Adapter& adapter);

}  // namespace xetal::runtime::vulkan
