#include "codegen/targets/host.h"

#include <algorithm>

#include "codegen/llvm/cpu_target.h"

namespace xetal::codegen {

DeviceDescription describe_host(int threads) { return describe_cpu(host_cpu(), threads); }

DeviceDescription describe_cpu(const CpuTarget& cpu, int threads) {
  // Arguments are passed in memory, so these limits only keep a kernel's streams and code in bounds.
  constexpr int max_buffers = 64;
  constexpr int max_parameter_bytes = 4096;
  // A server reports the caches of all its chiplets together, of which a core can use one.
  constexpr int64_t max_cache_bytes = 32 << 20;
  return {.name = "cpu",
          .model = cpu.model + " (" + cpu.triple.substr(0, cpu.triple.find('-')) + ")",
          .is_cpu = true,
          .has_fma = cpu.has_fma(),
          .threads = threads > 0 ? threads : usable_cores(),
          .vector_bytes = cpu.vector_bytes(),
          .vector_registers = cpu.vector_registers(),
          .cache_bytes = std::min(last_cache_bytes(), max_cache_bytes),
          .max_buffer_bytes = physical_memory_bytes(),
          .max_buffers = max_buffers,
          .max_parameter_bytes = max_parameter_bytes};
}

}  // namespace xetal::codegen
