#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace xetal::codegen {

/// Another maker's assembler or linker.
struct Tool {
  std::vector<std::string> names;  ///< Tried in turn, as a shell would.
  std::string hint;                ///< Where to get it.
};

/// A temporary folder for the files that tools read and write. Raises `unwritable` if there is none.
class Workshop {
 public:
  Workshop();
  Workshop(const Workshop&) = delete;
  ~Workshop();

  [[nodiscard]] std::string path(std::string_view name) const { return folder_ + "/" + std::string(name); }
  /// Gives the file's path.
  [[nodiscard]] std::string write(std::string_view name, std::string_view bytes) const;
  static std::string read(const std::string& path);

  /// Raises `no-tool` if it is not installed, and `tool`, with what it said, if it fails.
  void run(const Tool& tool, std::vector<std::string> arguments) const;

 private:
  std::string folder_;
};

}  // namespace xetal::codegen
