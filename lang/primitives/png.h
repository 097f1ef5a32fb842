#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace xetal::primitives {

/// A `data:` address holding an uncompressed PNG image. `pixels` has three bytes for each, row by row.
std::string png_address(std::string_view pixels, int64_t width, int64_t height);

}  // namespace xetal::primitives
