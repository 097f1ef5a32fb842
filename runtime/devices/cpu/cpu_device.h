#pragma once

#include <vector>

#include "codegen/llvm/native_compiler.h"
#include "codegen/llvm/object_loader.h"
#include "runtime/devices/cpu/deep_stack.h"
#include "runtime/devices/cpu/thread_pool.h"
#include "runtime/devices/device.h"

namespace xetal::runtime {

/// Calls a kernel once for each group, on host memory. A launch has ended when it returns.
class CpuDevice : public Device {
 public:
  /// No threads means all that the process may use. An `arch` holds the code to that level of CPU.
  explicit CpuDevice(int threads, std::string_view arch = {});

  [[nodiscard]] const codegen::DeviceDescription& description() const override { return description_; }
  [[nodiscard]] std::string identity() const override;
  DeviceMemory allocate(int64_t bytes) override;
  DeviceMemory adopt(const void* data, std::shared_ptr<const void> owner) override;
  void write(void* memory, const void* from, int64_t bytes, std::shared_ptr<const void> owner) override;
  void read(void* memory, void* to, int64_t bytes) override;
  std::unique_ptr<Program> compile(std::string_view name,
                                   std::span<const kir::Kernel* const> kernels) override;
  std::unique_ptr<Program> load(std::string_view name, std::string_view binary) override;
  void launch(const DeviceKernel& kernel, const codegen::Grid& grid, std::span<void* const> memories,
              std::span<const int64_t> scalars) override;
  bool finish() override;

  ThreadPool& threads() { return threads_; }

 private:
  struct Kernel;
  class Object;

  bool is_suspect();
  bool run_groups(const Kernel& kernel, const codegen::Grid& grid, int worker, int64_t first, int64_t end);

  codegen::DeviceDescription description_;
  codegen::NativeCompiler compiler_;
  codegen::ObjectLoader loader_;
  ThreadPool threads_;
  std::vector<DeepStack> stacks_;  ///< By worker.
  std::vector<int64_t> words_;     ///< See NativeKernel.
};

}  // namespace xetal::runtime
