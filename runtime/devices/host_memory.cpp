#include "runtime/devices/host_memory.h"

#include <sys/mman.h>

#include <atomic>
#include <cstdlib>

namespace xetal::runtime {
namespace {

constexpr size_t line_bytes = 64;
constexpr size_t guard_bytes = 64 << 10;
constexpr size_t huge_page_bytes = 2 << 20;

size_t round_up(size_t number, size_t unit) { return (number + unit - 1) / unit * unit; }

std::shared_ptr<char> map_pages(size_t bytes, int flags) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  if (pages == MAP_FAILED) return nullptr;
  return {static_cast<char*>(pages), [bytes](char* first) { munmap(first, bytes); }};
}

/// Buffers that all began on a huge page would meet in the same sets of every cache, item after item.
size_t next_stagger() {
  static std::atomic<size_t> count = 0;
  return count++ % 16 * (4096 + 5 * line_bytes);
}

}  // namespace

std::shared_ptr<void> allocate_host_memory(int64_t bytes) {
  const auto size = static_cast<size_t>(bytes);
  if (size < huge_page_bytes / 4) {
    void* memory = std::aligned_alloc(line_bytes, round_up(size, line_bytes));
    return memory ? std::shared_ptr<void>(memory, std::free) : nullptr;
  }
  const size_t stagger = next_stagger();
  const size_t extent =
      size < huge_page_bytes / 2 ? stagger + size : round_up(stagger + size, huge_page_bytes);
  const std::shared_ptr<char> pages = map_pages(huge_page_bytes + extent, 0);
  if (!pages) return nullptr;
  const auto address = reinterpret_cast<uintptr_t>(pages.get());
  char* first = pages.get() + (round_up(address, huge_page_bytes) - address);
  prefer_huge_pages(first, static_cast<int64_t>(extent));
  return {pages, first + stagger};
}

std::shared_ptr<void> reserve_pages(int64_t bytes) {
  const std::shared_ptr<char> pages = map_pages(guard_bytes + static_cast<size_t>(bytes), MAP_NORESERVE);
  if (!pages) return nullptr;
  mprotect(pages.get(), guard_bytes, PROT_NONE);
  return {pages, pages.get() + guard_bytes};
}

}  // namespace xetal::runtime
