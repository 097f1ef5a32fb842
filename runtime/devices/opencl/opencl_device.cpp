#include "runtime/devices/opencl/opencl_device.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <climits>

#include "codegen/c_like/printer.h"
#include "lang/diagnostics/diagnostic.h"
#include "runtime/devices/opencl/discovery.h"
#include "runtime/devices/opencl/spirv_programs.h"

namespace xetal::runtime::opencl {
namespace {

using ProgramHandle = Owned<cl_program, &Driver::clReleaseProgram>;

/// A driver keeps memory for each queued command, and we keep the source of each queued write.
constexpr int max_queued_commands = 4096;
constexpr int64_t max_queued_bytes = 256 << 20;

struct OpenClKernel final : DeviceKernel {
  Owned<cl_kernel, &Driver::clReleaseKernel> handle;
};

class OpenClProgram final : public Program {
 public:
  OpenClProgram(ProgramHandle handle, cl_device_id device) : handle_(std::move(handle)), device_(device) {}

  [[nodiscard]] std::string binary() const override {
    std::string binary(ask<size_t>(cl().clGetProgramInfo, handle_.get(), CL_PROGRAM_BINARY_SIZES), '\0');
    char* destination = binary.data();
    const bool is_read =
        !binary.empty() && cl().clGetProgramInfo(handle_.get(), CL_PROGRAM_BINARIES, sizeof destination,
                                                 &destination, nullptr) == CL_SUCCESS;
    return is_read ? binary : "";
  }

  [[nodiscard]] std::unique_ptr<DeviceKernel> kernel(size_t position,
                                                     const kir::Kernel& /*source*/) const override {
    auto kernel = std::make_unique<OpenClKernel>();
    cl_int status = CL_SUCCESS;
    kernel->handle.reset(
        cl().clCreateKernel(handle_.get(), codegen::c_like::kernel_name(position).c_str(), &status));
    check(status, "creating a kernel");
    kernel->group_limit = static_cast<int>(std::min<size_t>(
        ask<size_t>(cl().clGetKernelWorkGroupInfo, kernel->handle.get(), device_, CL_KERNEL_WORK_GROUP_SIZE),
        INT_MAX));
    return kernel;
  }

 private:
  ProgramHandle handle_;
  cl_device_id device_;
};

class OpenClDevice : public Device {
 public:
  OpenClDevice(cl_device_id device, codegen::DeviceDescription description)
      : device_(device),
        description_(std::move(description)),
        max_extents_(ask_device<std::array<size_t, 8>>(device, CL_DEVICE_MAX_WORK_ITEM_SIZES)) {
    cl_int status = CL_SUCCESS;
    const std::array<cl_context_properties, 3> properties = {
        CL_CONTEXT_PLATFORM,
        reinterpret_cast<cl_context_properties>(ask_device<cl_platform_id>(device, CL_DEVICE_PLATFORM)), 0};
    context_.reset(cl().clCreateContext(properties.data(), 1, &device_, nullptr, nullptr, &status));
    check(status, "creating a context");
    queue_.reset(cl().clCreateCommandQueue(context_.get(), device_, 0, &status));
    check(status, "creating a queue");
    cl_int clear = 0;
    suspect_.reset(cl().clCreateBuffer(context_.get(), CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof clear,
                                       &clear, &status));
    check(status, "creating a buffer");
  }

  ~OpenClDevice() override { cl().clFinish(queue_.get()); }

  [[nodiscard]] const codegen::DeviceDescription& description() const override { return description_; }
  [[nodiscard]] std::string identity() const override { return "opencl\n" + identify(device_); }

  DeviceMemory allocate(int64_t bytes) override {
    cl_int status = CL_SUCCESS;
    cl_mem memory = cl().clCreateBuffer(context_.get(), CL_MEM_READ_WRITE, bytes, nullptr, &status);
    if (is_out_of_memory(status) || status == CL_OUT_OF_RESOURCES || status == CL_INVALID_BUFFER_SIZE)
      return nullptr;
    check(status, "creating a buffer");
    return {memory, Releaser<&Driver::clReleaseMemObject>()};
  }

  void write(void* memory, const void* from, int64_t bytes, std::shared_ptr<const void> owner) override {
    const cl_bool blocks = owner.use_count() == 0;
    check(cl().clEnqueueWriteBuffer(queue_.get(), static_cast<cl_mem>(memory), blocks, 0, bytes, from, 0,
                                    nullptr, nullptr),
          "copying to the device");
    queued_.sources.push_back(std::move(owner));
    note_queued(bytes);
  }

  void read(void* memory, void* to, int64_t bytes) override {
    check(cl().clEnqueueReadBuffer(queue_.get(), static_cast<cl_mem>(memory), CL_TRUE, 0, bytes, to, 0,
                                   nullptr, nullptr),
          "running kernels");
    queued_ = {};
  }

  std::unique_ptr<Program> compile(std::string_view /*name*/,
                                   std::span<const kir::Kernel* const> kernels) override {
    const std::string source = codegen::c_like::print_module(kernels, codegen::c_like::opencl_c);
    const char* text = source.c_str();
    cl_int status = CL_SUCCESS;
    ProgramHandle program(cl().clCreateProgramWithSource(context_.get(), 1, &text, nullptr, &status));
    check(status, "creating a program");
    return build(std::move(program));
  }

  std::unique_ptr<Program> load(std::string_view /*name*/, std::string_view binary) override {
    const size_t size = binary.size();
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    cl_int status = CL_SUCCESS;
    ProgramHandle program(
        cl().clCreateProgramWithBinary(context_.get(), 1, &device_, &size, &bytes, nullptr, &status));
    check(status, "loading a program");
    return build(std::move(program));
  }

  void launch(const DeviceKernel& code, const codegen::Grid& grid, std::span<void* const> memories,
              std::span<const int64_t> scalars) override {
    const auto& kernel = static_cast<const OpenClKernel&>(code);
    std::array<size_t, 3> group{};
    std::array<size_t, 3> whole{};
    for (size_t axis = 0; axis < group.size(); ++axis) {
      group[axis] = static_cast<size_t>(grid.group_size[axis]);
      whole[axis] = group[axis] * static_cast<size_t>(grid.groups[axis]);
    }
    check_group(kernel, group);
    cl_uint position = 0;
    const auto pass = [&](const auto argument) {
      check(cl().clSetKernelArg(kernel.handle.get(), position++, sizeof argument, &argument),
            "passing an argument");
    };
    for (void* memory : memories) pass(memory);
    for (const int64_t bits : scalars) pass(bits);
    pass(static_cast<void*>(suspect_.get()));
    check(cl().clEnqueueNDRangeKernel(queue_.get(), kernel.handle.get(), whole.size(), nullptr, whole.data(),
                                      group.data(), 0, nullptr, nullptr),
          "launching a kernel");
    check(cl().clFlush(queue_.get()), "launching a kernel");
    note_queued(0);
  }

  bool finish() override {
    cl_int suspect = 0;
    read(suspect_.get(), &suspect, sizeof suspect);
    if (suspect == 0) return false;
    const cl_int clear = 0;
    write(suspect_.get(), &clear, sizeof clear, nullptr);
    return true;
  }

 protected:
  struct Queued {
    int commands = 0;
    int64_t bytes = 0;
    std::vector<std::shared_ptr<const void>> sources;
  };

  void note_queued(int64_t bytes) {
    queued_.bytes += bytes;
    if (++queued_.commands < max_queued_commands && queued_.bytes < max_queued_bytes) return;
    check(cl().clFinish(queue_.get()), "running kernels");
    queued_ = {};
  }

  [[nodiscard]] std::unique_ptr<Program> build(ProgramHandle program) const {
    // Some drivers print warnings on the process's own standard error.
    std::string options = "-cl-std=CL1.2 -w";
    if (ask_device<cl_device_fp_config>(device_, CL_DEVICE_SINGLE_FP_CONFIG) &
        CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) {
      options += " -cl-fp32-correctly-rounded-divide-sqrt";
    }
    const cl_int status = cl().clBuildProgram(program.get(), 1, &device_, options.c_str(), nullptr, nullptr);
    if (status == CL_SUCCESS) return std::make_unique<OpenClProgram>(std::move(program), device_);
    const auto log =
        ask<std::string>(cl().clGetProgramBuildInfo, program.get(), device_, CL_PROGRAM_BUILD_LOG);
    throw Failure({.code = "device",
                   .message = fmt::format("the driver of {} refused to build a kernel, with status {}",
                                          description_.name, status),
                   .notes = {log.empty() ? "the driver left no log" : "the driver's log:\n" + log},
                   .hints = {"`--device cpu` needs no driver"}});
  }

  /// A compiled kernel's limit may be below its device's.
  void check_group(const OpenClKernel& kernel, const std::array<size_t, 3>& group) const {
    const auto require = [&](size_t items, size_t limit) {
      if (limit == 0 || items <= limit) return;
      throw Failure({.code = "device-limit",
                     .message = fmt::format("{} runs this kernel in work-groups of at most {} items, not {}",
                                            description_.name, limit, items),
                     .hints = {"choose a smaller size with `--work-group`"}});
    };
    require(group[0] * group[1] * group[2], kernel.group_limit);
    for (size_t axis = 0; axis < group.size(); ++axis) require(group[axis], max_extents_[axis]);
  }

  cl_device_id device_;
  codegen::DeviceDescription description_;
  std::array<size_t, 8> max_extents_;  ///< Of a group. A device may have more than our three dimensions.
  Owned<cl_context, &Driver::clReleaseContext> context_;
  Owned<cl_command_queue, &Driver::clReleaseCommandQueue> queue_;
  Owned<cl_mem, &Driver::clReleaseMemObject> suspect_;
  Queued queued_;
};

class SpirvDevice final : public OpenClDevice {
 public:
  using OpenClDevice::OpenClDevice;

  [[nodiscard]] std::string identity() const override { return "spirv\n" + OpenClDevice::identity(); }

  std::unique_ptr<Program> compile(std::string_view /*name*/,
                                   std::span<const kir::Kernel* const> kernels) override {
    return build(ProgramHandle(create_spirv_program(context_.get(), kernels)));
  }
};

}  // namespace

std::unique_ptr<Device> open_spirv_device(size_t position, codegen::DeviceDescription description) {
  return std::make_unique<SpirvDevice>(device_handles().at(position), std::move(description));
}

std::unique_ptr<Device> open_device(size_t position, codegen::DeviceDescription description) {
  return std::make_unique<OpenClDevice>(device_handles().at(position), std::move(description));
}

}  // namespace xetal::runtime::opencl
