#pragma once

#include <string>
#include <vector>

namespace xetal::cli {

/// Each path that is a file, and the `.xtl` files below each that is a folder, in order. Raises `unreadable`.
std::vector<std::string> find_programs(const std::vector<std::string>& paths);

/// Where a program's baseline belongs: below the nearest `baselines` folder beside the program or beside a
/// folder above it, at the program's own path from there. With no such folder, in a new one beside it.
std::string baseline_path(const std::string& program);

bool file_exists(const std::string& path);

/// Raises `unwritable`.
void create_folders_above(const std::string& path);

}  // namespace xetal::cli
