#pragma once

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

namespace xetal::runtime {

/// A new, empty folder that is the kernel cache for as long as this lives.
class ScratchCache {
 public:
  ScratchCache() : path_((std::filesystem::temp_directory_path() / "xetal-test-XXXXXX").string()) {
    if (!mkdtemp(path_.data())) std::abort();
    if (const char* before = std::getenv(variable)) before_ = before;
    setenv(variable, path_.c_str(), 1);
  }

  ~ScratchCache() {
    before_ ? setenv(variable, before_->c_str(), 1) : unsetenv(variable);
    std::filesystem::remove_all(path_);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  static constexpr const char* variable = "XETAL_CACHE_DIR";
  std::string path_;
  std::optional<std::string> before_;
};

}  // namespace xetal::runtime
