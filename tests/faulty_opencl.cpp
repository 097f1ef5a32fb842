// An OpenCL layer, loaded through OPENCL_LAYERS, that makes a device faulty: it flips the lowest bit of the
// third 64-bit item of whatever the host reads back.

#include "opencl_layer.h"

namespace {

constexpr size_t faulty_byte = 2 * sizeof(cl_long);

cl_int read_and_flip(cl_command_queue queue, cl_mem buffer, cl_bool /*blocking*/, size_t offset, size_t size,
                     void* to, cl_uint wait_count, const cl_event* waits, cl_event* event) {
  const cl_int status =
      driver.clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, size, to, wait_count, waits, event);
  if (size > faulty_byte) static_cast<unsigned char*>(to)[faulty_byte] ^= 1;
  return status;
}

}  // namespace

void intercept(cl_icd_dispatch& calls) { calls.clEnqueueReadBuffer = read_and_flip; }
