#include <sys/mman.h>

#include "runtime/devices/host_memory.h"

namespace xetal::runtime {

void discard_pages(void* first, int64_t bytes) { madvise(first, static_cast<size_t>(bytes), MADV_DONTNEED); }

void prefer_huge_pages(void* first, int64_t bytes) {
  madvise(first, static_cast<size_t>(bytes), MADV_HUGEPAGE);
}

}  // namespace xetal::runtime
