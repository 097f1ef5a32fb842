#include "runtime/devices/spirv_family.h"

#include "runtime/devices/opencl/discovery.h"
#include "runtime/devices/opencl/opencl_device.h"
#include "runtime/devices/opencl/spirv_programs.h"
#include "runtime/devices/vulkan/vulkan_device.h"

namespace xetal::runtime::spirv {
namespace {

std::vector<size_t> opencl_positions() {
  std::vector<size_t> positions;
  for (size_t i = 0; i < opencl::device_handles().size(); ++i) {
    if (opencl::takes_spirv(opencl::device_handles()[i])) positions.push_back(i);
  }
  return positions;
}

}  // namespace

std::vector<codegen::DeviceDescription> find_devices() {
  std::vector<codegen::DeviceDescription> devices = vulkan::find_devices();
  const std::vector<codegen::DeviceDescription> of_opencl = opencl::find_devices();
  for (const size_t position : opencl_positions()) {
    devices.emplace_back(of_opencl[position]).model += ", through OpenCL";
    devices.back().has_functions = false;
  }
  return devices;
}

std::unique_ptr<Device> open_device(size_t position, codegen::DeviceDescription description) {
  const size_t of_vulkan = vulkan::find_devices().size();
  if (position < of_vulkan) return vulkan::open_device(position, std::move(description));
  return opencl::open_spirv_device(opencl_positions().at(position - of_vulkan), std::move(description));
}

}  // namespace xetal::runtime::spirv
