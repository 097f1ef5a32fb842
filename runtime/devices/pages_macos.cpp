#include <sys/mman.h>

#include "runtime/devices/host_memory.h"

namespace xetal::runtime {

// No advice promises zeros here, so fresh pages are mapped over the old.
void discard_pages(void* first, int64_t bytes) {
  mmap(first, static_cast<size_t>(bytes), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON | MAP_FIXED, -1, 0);
}

void prefer_huge_pages(void* /*first*/, int64_t /*bytes*/) {}

}  // namespace xetal::runtime
