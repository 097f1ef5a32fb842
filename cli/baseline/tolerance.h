#pragma once

#include <span>
#include <string>
#include <string_view>

namespace xetal::cli {

struct Closeness {
  /// Whether the texts differ in nothing but their Floats, and the layout that follows from those.
  bool is_alike = true;
  /// The greatest error, as a share of the largest magnitude among the Floats that were printed with it.
  double worst_error = 0;
  /// Where that is, or where the texts are not alike. Empty if the output merely stops short.
  std::string place;
};

/// Measures a run's output, with each printed value apart, against its baseline's.
Closeness measure_closeness(std::string_view expected, std::span<const std::string> printed);

}  // namespace xetal::cli
