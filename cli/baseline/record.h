#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace xetal::cli {

/// What a baseline holds of a run. The exit status follows from the error.
struct Record {
  std::string output;
  std::string error;  ///< Its code; empty after a successful run.
  /// Why the output cannot hold with 32-bit Floats, if someone has written that in the baseline.
  std::string not_in_f32;
};

/// The text of a baseline file, as docs/command-line.md describes it.
std::string format_record(const Record& record);

/// Raises `bad-baseline`, which names `path`.
Record parse_record(std::string_view text, const std::string& path);

/// The first thing in which a run differs from its baseline, in words.
std::optional<std::string> first_difference(const Record& expected, const Record& got);

}  // namespace xetal::cli
