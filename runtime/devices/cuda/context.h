#pragma once

#include <array>
#include <functional>

#include "runtime/devices/cuda/driver.h"

namespace xetal::runtime::cuda {

/// A card's primary context, which other libraries in the process share, and a stream of our own in it.
class Context {
 public:
  explicit Context(int card);
  Context(const Context&) = delete;
  ~Context();

  /// Runs a body of driver calls with this context current, and leaves the thread's own as it was.
  template <typename Body>
  auto enter(Body body) const {
    check(cu().cuCtxPushCurrent(handle_), "entering its context");
    const Leaver leaver;
    return body();
  }

  /// For destructors: waits for the work that may still use something, and then lets `release` free it. After
  /// a fault the driver refuses both, and frees everything with the context.
  template <typename Release>
  void when_idle(Release release) const noexcept {
    if (cu().cuCtxPushCurrent(handle_) != Status::success) return;
    const Leaver leaver;
    if (stream_) cu().cuStreamSynchronize(stream_);
    release();
  }

  [[nodiscard]] Stream stream() const { return stream_; }

 private:
  struct Leaver {
    ~Leaver() {
      ContextHandle left = nullptr;
      cu().cuCtxPopCurrent(&left);
    }
  };

  int card_;
  ContextHandle handle_ = nullptr;
  Stream stream_ = nullptr;
};

/// Copies through two blocks of pinned memory: the host fills or empties one while the card moves the other.
/// Its calls need the context to be current.
class Staging {
 public:
  explicit Staging(const Context& context) : context_(context) {}
  Staging(const Staging&) = delete;
  ~Staging();

  /// Returns once the source has been read, which for a short copy is at once.
  void upload(Address to, const std::byte* from, size_t bytes);
  /// Waits for all queued work.
  void download(std::byte* to, Address from, size_t bytes);

 private:
  struct Block {
    void* bytes = nullptr;
    Event passed = nullptr;  ///< Follows the last copy that uses the block.
  };

  std::byte* reserve(size_t bytes);

  const Context& context_;
  std::array<Block, 2> blocks_;  ///< The first is being filled.
  size_t used_ = 0;
};

/// Adds up stretches of the stream's work, by the card's own clock. Its calls need the context to be current.
class Stopwatch {
 public:
  explicit Stopwatch(const Context& context) : context_(context) {}
  Stopwatch(const Stopwatch&) = delete;
  ~Stopwatch();

  /// Unless it is running.
  void start();
  /// Unless it is not. Calls `wait`, which must wait for the stream.
  void stop(const std::function<void()>& wait);
  [[nodiscard]] double seconds() const { return seconds_; }

 private:
  void record(Event& event);

  const Context& context_;
  Event started_ = nullptr;
  Event stopped_ = nullptr;
  bool is_running_ = false;
  double seconds_ = 0;
};

}  // namespace xetal::runtime::cuda
