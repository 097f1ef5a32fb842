#pragma once

/// What each system calls the loaders that are opened at run time.
namespace xetal::runtime::loader_names {

#ifdef __APPLE__
constexpr const char* opencl = "/System/Library/Frameworks/OpenCL.framework/OpenCL";
constexpr const char* vulkan = "libvulkan.1.dylib";
#else
constexpr const char* opencl = "libOpenCL.so.1";
constexpr const char* vulkan = "libvulkan.so.1";
#endif

}  // namespace xetal::runtime::loader_names
