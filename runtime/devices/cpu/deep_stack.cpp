#include "runtime/devices/cpu/deep_stack.h"

#include <functional>
#include <numeric>
#include <string>

#include "lang/diagnostics/diagnostic.h"
#include "runtime/devices/host_memory.h"

namespace xetal::runtime {
namespace {

constexpr int64_t mebibyte = 1 << 20;

int64_t whole_mebibytes(int64_t bytes) { return (bytes + mebibyte - 1) / mebibyte * mebibyte; }

}  // namespace

void* DeepStack::reserve(const codegen::StackNeed& need) {
  if (bytes_ < need.stack_bytes) {
    bytes_ = 0;
    pages_.reset();
    pages_ = reserve_pages(whole_mebibytes(need.stack_bytes));
    if (!pages_) {
      fail("out-of-memory", "a recursive function needs " + std::to_string(need.stack_bytes / mebibyte) +
                                " MiB of address space for its stack, which the system refuses");
    }
    bytes_ = whole_mebibytes(need.stack_bytes);
  }
  return static_cast<char*>(pages_.get()) + bytes_;
}

void DeepStack::trim(const codegen::StackNeed& need) {
  const int64_t spare = bytes_ - whole_mebibytes(need.entry_bytes) - mebibyte;
  if (need.frame_bytes == 0 || spare < need.frame_bytes) return;
  // Every frame holds a return address, so a frame's length of zeros shows that no call came this deep.
  const auto* edge = static_cast<const uint64_t*>(pages_.get()) + spare / 8;
  if (std::reduce(edge - need.frame_bytes / 8, edge, uint64_t{0}, std::bit_or()) != 0) {
    discard_pages(pages_.get(), spare);
  }
}

}  // namespace xetal::runtime
