// An OpenCL layer, loaded through OPENCL_LAYERS, that lets a driver of SPIR 1.2, such as Debian's PoCL, take
// SPIR-V: `clCreateProgramWithIL` turns the module into bitcode with `llvm-spirv -r`. It leaves its files in
// the working folder.

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <string>

#include "opencl_layer.h"

namespace {

cl_program from_spirv = nullptr;

cl_int device_info(cl_device_id device, cl_device_info question, size_t capacity, void* answer,
                   size_t* size) {
  if (question != CL_DEVICE_IL_VERSION)
    return driver.clGetDeviceInfo(device, question, capacity, answer, size);
  constexpr char version[] = "SPIR-V_1.0";
  if (answer) std::memcpy(answer, version, std::min(capacity, sizeof version));
  if (size) *size = sizeof version;
  return CL_SUCCESS;
}

cl_program create_with_il(cl_context context, const void* module, size_t size, cl_int* status) {
  const std::string stem = "module" + std::to_string(getpid());
  std::ofstream(stem + ".spv").write(static_cast<const char*>(module), static_cast<std::streamsize>(size));
  if (std::system(("llvm-spirv-15 -r " + stem + ".spv -o " + stem + ".bc").c_str()) != 0) {
    *status = CL_INVALID_VALUE;
    return nullptr;
  }
  std::ifstream file(stem + ".bc");
  const std::string bitcode(std::istreambuf_iterator<char>(file), {});
  const auto* bytes = reinterpret_cast<const unsigned char*>(bitcode.data());
  size = bitcode.size();
  cl_device_id device = nullptr;
  driver.clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof device, &device, nullptr);
  return from_spirv = driver.clCreateProgramWithBinary(context, 1, &device, &size, &bytes, nullptr, status);
}

cl_int build(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
             void (*notify)(cl_program, void*), void* data) {
  if (program == from_spirv) options = "-x spir -spir-std=1.2";
  from_spirv = nullptr;
  return driver.clBuildProgram(program, count, devices, options, notify, data);
}

}  // namespace

void intercept(cl_icd_dispatch& calls) {
  calls.clGetDeviceInfo = device_info;
  calls.clCreateProgramWithIL = create_with_il;
  calls.clBuildProgram = build;
}
