#pragma once

#include <functional>
#include <string>
#include <vector>

#include "runtime/engine.h"

namespace xetal::cli {

/// The times of a command's runs, for `--stats`.
class RunTimes {
 public:
  /// Times one run, also one that raises.
  void measure(const std::function<void()>& run);
  /// Writes the times and the engine's counts as JSON. Does nothing if the path is empty.
  void write(const std::string& path, const runtime::Engine& engine) const;

 private:
  std::vector<double> seconds_;
};

}  // namespace xetal::cli
