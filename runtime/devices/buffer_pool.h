#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "runtime/devices/device.h"

namespace xetal::runtime {

class Buffer {
 public:
  DeviceMemory memory;
  int64_t capacity = 0;
};

/// Keeps freed memory for the next request of its size class: work on fresh pages costs several times as
/// much. What it holds, in use or idle, stays within twice the most that was ever in use, or a small floor.
class BufferPool {
 public:
  /// Gives null if there is no room.
  using Allocator = std::function<DeviceMemory(int64_t bytes)>;

  BufferPool(Allocator allocator, int64_t max_buffer_bytes, int64_t max_idle_bytes);

  /// Null if there is no room, even with all idle memory freed. Any thread may drop the buffer, also after
  /// the pool is gone.
  std::shared_ptr<Buffer> take(int64_t bytes);

  [[nodiscard]] int64_t idle_bytes() const;

 private:
  class Shelves;
  Allocator allocator_;
  int64_t max_buffer_bytes_;
  std::shared_ptr<Shelves> shelves_;
};

}  // namespace xetal::runtime
