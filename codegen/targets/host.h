#pragma once

#include <cstdint>

#include "codegen/targets/description.h"

namespace xetal::codegen {

struct CpuTarget;

/// This machine's CPU. No threads means all that the process may use.
DeviceDescription describe_host(int threads = 0);
/// This machine, had it that CPU.
DeviceDescription describe_cpu(const CpuTarget& cpu, int threads);

// From the operating system.
int usable_cores();
int64_t last_cache_bytes();
int64_t physical_memory_bytes();

}  // namespace xetal::codegen
