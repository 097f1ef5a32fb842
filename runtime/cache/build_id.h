#pragma once

#include <string>

namespace xetal::runtime {

/// The linker's hash of the program or library that holds this code. Empty if it was linked without one.
const std::string& build_id();

}  // namespace xetal::runtime
