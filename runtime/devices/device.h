#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "codegen/targets/schedule.h"
#include "ir/kir/kir.h"

namespace xetal::runtime {

/// Points to the bytes on the CPU, and is the driver's handle elsewhere. May outlive its device.
using DeviceMemory = std::shared_ptr<void>;

/// Only the device that made it knows what is inside. Valid for as long as its program.
class DeviceKernel {
 public:
  virtual ~DeviceKernel() = default;

  /// The most work-items in one of its groups, which may be below the device's limit. 0 if there is no
  /// telling.
  int group_limit = 0;
};

/// Kernels that were compiled together. May outlive its device.
class Program {
 public:
  virtual ~Program() = default;
  /// What `Device::load` takes, or nothing if the driver will not say. May be slow.
  [[nodiscard]] virtual std::string binary() const = 0;
  /// `source` is the kernel that was compiled at that position.
  [[nodiscard]] virtual std::unique_ptr<DeviceKernel> kernel(size_t position,
                                                             const kir::Kernel& source) const = 0;
};

/// What differs from one kind of device to the next; Accelerator has the rest. Work runs in the order in
/// which it was queued. No size or grid that it is given is empty.
class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual const codegen::DeviceDescription& description() const = 0;
  /// All that compiled code depends on, besides its kernels and the build of xetal.
  [[nodiscard]] virtual std::string identity() const = 0;

  /// Null if there is no room.
  virtual DeviceMemory allocate(int64_t bytes) = 0;
  /// The host's own bytes as read-only memory, which `owner` keeps alive; or null if they must be copied.
  virtual DeviceMemory adopt(const void* /*data*/, std::shared_ptr<const void> /*owner*/) { return nullptr; }
  /// `owner`, unless it is null, keeps the bytes alive, so that the copy may be queued.
  virtual void write(void* memory, const void* from, int64_t bytes, std::shared_ptr<const void> owner) = 0;
  /// Waits for queued work.
  virtual void read(void* memory, void* to, int64_t bytes) = 0;

  /// `name` is an identifier that no other living program of this device has.
  virtual std::unique_ptr<Program> compile(std::string_view name,
                                           std::span<const kir::Kernel* const> kernels) = 0;
  /// Takes the name under which the binary was compiled. Raises a Failure if it is refused.
  virtual std::unique_ptr<Program> load(std::string_view name, std::string_view binary) = 0;

  virtual void launch(const DeviceKernel& kernel, const codegen::Grid& grid, std::span<void* const> memories,
                      std::span<const int64_t> scalars) = 0;
  /// Waits for queued work, then gives and clears the suspect bit.
  virtual bool finish() = 0;
  /// From the first launch after each `finish` up to the next, in all, by the device's own clock if it has
  /// one.
  [[nodiscard]] virtual double kernel_seconds() const { return 0; }
};

}  // namespace xetal::runtime
