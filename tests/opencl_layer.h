// What the tests' OpenCL layers share. Each is one source file, loaded through OPENCL_LAYERS.

#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <algorithm>
#include <cstring>

/// The calls beneath the layer.
inline cl_icd_dispatch driver;

/// Each layer defines this, to put its own calls in the place of the driver's.
void intercept(cl_icd_dispatch& calls);

cl_int clGetLayerInfo(cl_layer_info name, size_t /*capacity*/, void* value, size_t* size) {
  if (name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  if (value) *static_cast<cl_layer_api_version*>(value) = CL_LAYER_API_VERSION_100;
  if (size) *size = sizeof(cl_layer_api_version);
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch* next, cl_uint* our_count,
                   const cl_icd_dispatch** ours) {
  static cl_icd_dispatch layer;
  *our_count = std::min<cl_uint>(count, sizeof layer / sizeof(void*));
  std::memcpy(&driver, next, *our_count * sizeof(void*));
  layer = driver;
  intercept(layer);
  *ours = &layer;
  return CL_SUCCESS;
}
