#pragma once

#include <string>

#include "codegen/targets/nvidia.h"

/// The CUDA toolkit's compiler, as a library that is opened on first use. Raises `no-device` without it.
namespace xetal::runtime::cuda {

/// As a driver gives its own. NVRTC writes the newest PTX of its release.
int nvrtc_release();

/// From CUDA C++ to PTX. Raises `device`, with the log, if the source is refused.
std::string compile_with_nvrtc(const std::string& source, const codegen::nvidia::Arch& arch);

}  // namespace xetal::runtime::cuda
