#pragma once

#include <cstdint>
#include <functional>
#include <memory>

namespace xetal::runtime {

/// Threads from oneTBB, which starts with the first job that has work for two.
class ThreadPool {
 public:
  /// Runs the tasks from `first` up to `end`, and says whether more should be started. `worker` is below the
  /// thread count, and no other running batch has it.
  using Batch = std::function<bool(int worker, int64_t first, int64_t end)>;

  explicit ThreadPool(int threads);
  ~ThreadPool();

  /// Runs all the batches, and waits for them. The calling thread takes part.
  void run(int64_t tasks, const Batch& batch);

 private:
  struct Arena;
  int threads_;
  std::unique_ptr<Arena> arena_;
};

}  // namespace xetal::runtime
