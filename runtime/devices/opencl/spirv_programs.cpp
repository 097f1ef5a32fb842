#include "runtime/devices/opencl/spirv_programs.h"

#include "codegen/spirv/writer.h"

namespace xetal::runtime::opencl {
namespace {

/// From OpenCL 2.1, which our headers leave out.
constexpr cl_device_info device_il_version = 0x105B;

}  // namespace

bool takes_spirv(cl_device_id device) {
  const auto version = ask<std::string>(
      cl().clGetPlatformInfo, ask_device<cl_platform_id>(device, CL_DEVICE_PLATFORM), CL_PLATFORM_VERSION);
  // An older platform may list SPIR-V for an extension, and lack the call.
  return cl().create_program_with_il && version >= "OpenCL 2.1" &&
         ask_device<cl_uint>(device, CL_DEVICE_ADDRESS_BITS) == 64 &&
         ask_device<std::string>(device, device_il_version).find("SPIR-V_1.") != std::string::npos;
}

cl_program create_spirv_program(cl_context context, std::span<const kir::Kernel* const> kernels) {
  const std::string module = codegen::spirv::write_module(kernels, codegen::spirv::Flavour::opencl);
  cl_int status = CL_SUCCESS;
  cl_program program = cl().create_program_with_il(context, module.data(), module.size(), &status);
  check(status, "reading a SPIR-V module");
  return program;
}

}  // namespace xetal::runtime::opencl
