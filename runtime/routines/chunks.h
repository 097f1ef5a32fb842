#pragma once

#include <algorithm>

#include "runtime/devices/accelerator.h"

namespace xetal::runtime {

/// A range of positions, cut into a few pieces for each of the CPU's threads.
class Chunks {
 public:
  Chunks(Accelerator& cpu, size_t length)
      : cpu_(cpu),
        length_(length),
        count_(
            std::clamp<size_t>(length / min_length, 1, 2 * static_cast<size_t>(cpu.description().threads))) {}

  [[nodiscard]] size_t count() const { return count_; }

  /// Calls `work(chunk, begin, end)` for each, in parallel.
  template <typename Work>
  void for_each(const Work& work) const {
    cpu_.run_tasks(static_cast<int64_t>(count_), [&](size_t chunk) {
      work(chunk, length_ * chunk / count_, length_ * (chunk + 1) / count_);
    });
  }

 private:
  static constexpr size_t min_length = 1 << 15;

  Accelerator& cpu_;
  size_t length_;
  size_t count_;
};

/// Uninitialised items from the device's pool, whose pages are likely to have been touched already.
template <typename Item>
class Scratch {
 public:
  Scratch(Accelerator& cpu, size_t count)
      : buffer_(cpu.allocate(static_cast<int64_t>(count * sizeof(Item)))) {}
  [[nodiscard]] Item* data() const { return static_cast<Item*>(Accelerator::host_address(*buffer_)); }

 private:
  BufferPtr buffer_;
};

}  // namespace xetal::runtime
