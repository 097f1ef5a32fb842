#include <sys/sysctl.h>

#include "codegen/targets/host.h"

namespace xetal::codegen {
namespace {

/// Some settings have 32 bits and some 64. Both kinds of Mac put the low bytes first.
int64_t setting(const char* name, int64_t otherwise) {
  int64_t value = 0;
  size_t size = sizeof value;
  return sysctlbyname(name, &value, &size, nullptr, 0) == 0 && value > 0 ? value : otherwise;
}

}  // namespace

int usable_cores() { return static_cast<int>(setting("hw.activecpu", 1)); }

int64_t last_cache_bytes() { return setting("hw.l3cachesize", setting("hw.l2cachesize", 8 << 20)); }

int64_t physical_memory_bytes() { return setting("hw.memsize", int64_t{8} << 30); }

}  // namespace xetal::codegen
