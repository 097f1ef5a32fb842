#pragma once

#include <cstdint>
#include <memory>

namespace xetal::runtime {

/// Aligned to 64 bytes, and on huge pages if it is large. Null if there is no room.
std::shared_ptr<void> allocate_host_memory(int64_t bytes);

/// Address space that reads as zeros and takes memory only where it is written, above a page that faults.
/// Null if there is no room.
std::shared_ptr<void> reserve_pages(int64_t bytes);

/// Gives back the memory under whole reserved pages, which then read as zeros again.
void discard_pages(void* first, int64_t bytes);

/// A hint, which a system without huge pages ignores.
void prefer_huge_pages(void* first, int64_t bytes);

}  // namespace xetal::runtime
