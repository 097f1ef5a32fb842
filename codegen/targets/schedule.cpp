#include "codegen/targets/schedule.h"

#include <algorithm>
#include <bit>

namespace xetal::codegen {

Schedule choose_schedule(const DeviceDescription& device, Math math) {
  Schedule schedule{.device = device, .math = math};
  if (device.is_cpu) {
    schedule.lanes = std::max(1, device.vector_bytes / 8);
    return schedule;
  }
  schedule.group_size = static_cast<int>(std::bit_floor(std::clamp<unsigned>(device.max_group_size, 1, 256)));
  while (4 * schedule.tile * schedule.tile <= schedule.group_size) schedule.tile *= 2;
  return schedule;
}

}  // namespace xetal::codegen
