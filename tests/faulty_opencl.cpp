// An OpenCL layer, loaded through OPENCL_LAYERS, that makes a device faulty: it flips the lowest bit of the
// third 64-bit item of whatever the host reads back.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <algorithm>
#include <cstring>

namespace {

constexpr size_t faulty_byte = 2 * sizeof(cl_long);
constexpr cl_uint entry_count = sizeof(cl_icd_dispatch) / sizeof(void*);

cl_icd_dispatch driver;
cl_icd_dispatch faulty;

cl_int read_and_flip(cl_command_queue queue, cl_mem buffer, cl_bool /*blocking*/, size_t offset, size_t size,
                     void* to, cl_uint wait_count, const cl_event* waits, cl_event* event) {
  const cl_int status =
      driver.clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, size, to, wait_count, waits, event);
  if (size > faulty_byte) static_cast<unsigned char*>(to)[faulty_byte] ^= 1;
  return status;
}

}  // namespace

cl_int clGetLayerInfo(cl_layer_info name, size_t /*capacity*/, void* value, size_t* size) {
  if (name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  if (value) *static_cast<cl_layer_api_version*>(value) = CL_LAYER_API_VERSION_100;
  if (size) *size = sizeof(cl_layer_api_version);
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch* next, cl_uint* our_count,
                   const cl_icd_dispatch** ours) {
  *our_count = std::min(count, entry_count);
  std::memcpy(&driver, next, *our_count * sizeof(void*));
  faulty = driver;
  faulty.clEnqueueReadBuffer = read_and_flip;
  *ours = &faulty;
  return CL_SUCCESS;
}
