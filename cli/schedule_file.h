#pragma once

#include <string>
#include <string_view>

#include "codegen/targets/schedule.h"

namespace xetal::cli {

/// Sets an override by its key in a schedule file, which is its flag with `_` for `-`. Raises UsageError,
/// which calls the setting `label`.
void set_override(codegen::Overrides& overrides, std::string_view key, std::string_view value,
                  std::string_view label);

/// Reads the TOML of `--schedule`. Raises `unreadable` or `bad-schedule`.
codegen::Overrides read_schedule_file(const std::string& path);

}  // namespace xetal::cli
