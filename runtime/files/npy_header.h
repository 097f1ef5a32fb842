#pragma once

#include <string>
#include <string_view>

#include "lang/values/array.h"

namespace xetal::runtime {

struct NpyHeader {
  std::string type;  ///< NumPy's spelling, such as `<f8`.
  bool column_major = false;
  Shape shape;
};

/// Reads the header of any version, and leaves `bytes` at the first item.
NpyHeader take_npy_header(std::string_view& bytes, const std::string& path);

/// Everything before the first item, padded as NumPy pads it.
std::string format_npy_header(const NpyHeader& header);

/// Raises `bad-array-file`. The problem continues a sentence that starts with the path.
[[noreturn]] void refuse_array_file(const std::string& path, std::string_view problem);

}  // namespace xetal::runtime
