#include "runtime/devices/cuda/context.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace xetal::runtime::cuda {
namespace {

/// Large enough to reach the bus's speed, and small enough to stay in the host's cache.
constexpr size_t block_bytes = 2 << 20;
constexpr size_t copy_alignment = 64;

}  // namespace

Context::Context(int card) : card_(card) {
  check(cu().cuDevicePrimaryCtxRetain(&handle_, card), "creating a context");
  try {
    enter([&] { check(cu().cuStreamCreate(&stream_, non_blocking_stream), "creating a stream"); });
  } catch (...) {
    cu().cuDevicePrimaryCtxRelease(card);
    throw;
  }
}

Context::~Context() {
  when_idle([&] { cu().cuStreamDestroy(stream_); });
  cu().cuDevicePrimaryCtxRelease(card_);
}

Staging::~Staging() {
  context_.when_idle([&] {
    for (const Block& block : blocks_) {
      if (block.bytes) cu().cuMemFreeHost(block.bytes);
      if (block.passed) cu().cuEventDestroy(block.passed);
    }
  });
}

std::byte* Staging::reserve(size_t bytes) {
  Block& block = blocks_[0];
  if (used_ + bytes > block_bytes) {
    check(cu().cuEventRecord(block.passed, context_.stream()), "copying an array");
    std::swap(block, blocks_[1]);
    used_ = 0;
    if (block.passed) check(cu().cuEventSynchronize(block.passed), "running kernels");
  }
  if (!block.passed) check(cu().cuEventCreate(&block.passed, untimed_event), "creating an event");
  if (!block.bytes) check(cu().cuMemHostAlloc(&block.bytes, block_bytes, 0), "pinning host memory");
  const size_t end = (used_ + bytes + copy_alignment - 1) / copy_alignment * copy_alignment;
  return static_cast<std::byte*>(block.bytes) + std::exchange(used_, end);
}

void Staging::upload(Address to, const std::byte* from, size_t bytes) {
  for (size_t done = 0; done < bytes; done += block_bytes) {
    const size_t count = std::min(bytes - done, block_bytes);
    void* pinned = std::memcpy(reserve(count), from + done, count);
    check(cu().cuMemcpyHtoDAsync(to + done, pinned, count, context_.stream()), "copying to the device");
  }
}

void Staging::download(std::byte* to, Address from, size_t bytes) {
  const std::byte* arriving = nullptr;
  size_t done = 0;
  for (size_t asked = 0; asked < bytes; asked += block_bytes) {
    const size_t count = std::min(bytes - asked, block_bytes);
    std::byte* pinned = reserve(count);
    check(cu().cuMemcpyDtoHAsync(pinned, from + asked, count, context_.stream()), "copying from the device");
    if (const std::byte* whole_block = std::exchange(arriving, pinned)) {
      check(cu().cuEventSynchronize(blocks_[1].passed), "running kernels");
      std::memcpy(to + std::exchange(done, asked), whole_block, block_bytes);
    }
  }
  check(cu().cuStreamSynchronize(context_.stream()), "running kernels");
  std::memcpy(to + done, arriving, bytes - done);
  used_ = 0;
}

Stopwatch::~Stopwatch() {
  context_.when_idle([&] {
    for (Event event : {started_, stopped_}) {
      if (event) cu().cuEventDestroy(event);
    }
  });
}

void Stopwatch::record(Event& event) {
  if (!event) check(cu().cuEventCreate(&event, timed_event), "creating an event");
  check(cu().cuEventRecord(event, context_.stream()), "running kernels");
}

void Stopwatch::start() {
  if (!std::exchange(is_running_, true)) record(started_);
}

void Stopwatch::stop(const std::function<void()>& wait) {
  if (!std::exchange(is_running_, false)) return wait();
  record(stopped_);
  wait();
  float milliseconds = 0;
  if (cu().cuEventElapsedTime(&milliseconds, started_, stopped_) == Status::success)
    seconds_ += milliseconds / 1e3;
}

}  // namespace xetal::runtime::cuda
