#pragma once

#include <optional>
#include <string_view>

namespace xetal {

/// The text of a file of stdlib/, such as `Stats.xtl`, as it was when the program was built.
std::optional<std::string_view> standard_library(std::string_view file_name);

}  // namespace xetal
