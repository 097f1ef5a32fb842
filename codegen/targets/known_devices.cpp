#include "codegen/targets/known_devices.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "lang/diagnostics/diagnostic.h"

namespace xetal::codegen {
namespace {

constexpr int64_t kib = 1 << 10;
constexpr int64_t mib = 1 << 20;
constexpr int64_t gib = 1 << 30;

}  // namespace

std::span<const DeviceDescription> known_devices() {
  static const std::array<DeviceDescription, 4> devices = {{
      {.name = "adreno-702",
       .model = "Qualcomm Adreno 702",
       .has_f64 = false,
       .has_fma = false,
       .threads = 1,
       .cache_bytes = 64 * kib,
       .max_group_size = 512,
       .shared_bytes = 16 * kib,
       .max_buffer_bytes = 128 * mib,
       .max_buffers = 127,
       .max_parameter_bytes = 1016,
       .max_kernel_group_size = 192},
      {.name = "apple-m1",
       .model = "Apple M1",
       .has_f64 = false,
       .threads = 8,
       .cache_bytes = 8 * mib,
       .max_group_size = 1024,
       .shared_bytes = 32 * kib,
       .max_buffer_bytes = 4 * gib,
       .max_buffers = 29,
       .max_parameter_bytes = 4096},
      {.name = "rtx-4090",
       .model = "NVIDIA GeForce RTX 4090",
       .arch = "sm_89",
       .threads = 128,
       .cache_bytes = 72 * mib,
       .max_group_size = 1024,
       .shared_bytes = 48 * kib,
       .max_buffer_bytes = 6 * gib,
       .max_buffers = 511,
       .max_parameter_bytes = 4088},
      {.name = "gfx1100",
       .model = "AMD Radeon RX 7900 XTX",
       .threads = 96,
       .cache_bytes = 96 * mib,
       .max_group_size = 1024,
       .shared_bytes = 64 * kib,
       .max_buffer_bytes = 20 * gib,
       .max_buffers = 127,
       .max_parameter_bytes = 1016,
       .max_kernel_group_size = 256},
  }};
  return devices;
}

const DeviceDescription* find_known_device(std::string_view name) {
  const auto found = std::ranges::find(known_devices(), name, &DeviceDescription::name);
  return found == known_devices().end() ? nullptr : &*found;
}

DeviceDescription held_to(DeviceDescription device, std::string_view known_name) {
  const DeviceDescription* known = find_known_device(known_name);
  if (known == nullptr) {
    std::string names;
    for (const DeviceDescription& each : known_devices()) names += (names.empty() ? "" : ", ") + each.name;
    fail("unknown-arch", fmt::format("there is no description of `{}`; there are {}", known_name, names));
  }
  if (device.is_cpu) {
    fail("bad-schedule",
         fmt::format("the CPU cannot stand in for {}; add `--device opencl` or the like", known->model));
  }
  const auto lower = [&](auto DeviceDescription::* limit) {
    device.*limit = std::min(device.*limit, known->*limit);
  };
  lower(&DeviceDescription::has_f64);
  lower(&DeviceDescription::has_fma);
  lower(&DeviceDescription::max_group_size);
  lower(&DeviceDescription::shared_bytes);
  lower(&DeviceDescription::max_buffer_bytes);
  lower(&DeviceDescription::max_buffers);
  lower(&DeviceDescription::max_parameter_bytes);
  device.max_kernel_group_size = known->max_kernel_group_size;
  device.model = fmt::format("{} as {}", device.model, known->model);
  return device;
}

}  // namespace xetal::codegen
