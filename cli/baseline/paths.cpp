#include "cli/baseline/paths.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "lang/diagnostics/diagnostic.h"

namespace xetal::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view baselines = "baselines";

[[noreturn]] void cannot_read(const fs::path& path, std::error_code error) {
  fail("unreadable", fmt::format("cannot read {}: {}", path.string(), error.message()));
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

/// A folder's own programs come before those of its subfolders, so that a `baselines` folder made for the
/// former serves the latter too. Links to folders are not followed, as they may form a cycle.
void collect(const fs::path& folder, std::vector<std::string>& programs) {
  std::vector<fs::directory_entry> entries;
  std::error_code error;
  for (fs::directory_iterator next(folder, error); !error && next != end(next); next.increment(error)) {
    if (!next->path().filename().string().starts_with('.')) entries.push_back(*next);
  }
  if (error) cannot_read(folder, error);
  std::sort(entries.begin(), entries.end());
  for (const fs::directory_entry& entry : entries) {
    if (entry.path().extension() == ".xtl" && !is_folder(entry)) programs.push_back(entry.path().string());
  }
  for (const fs::directory_entry& entry : entries) {
    if (is_folder(entry) && !entry.is_symlink(error)) collect(entry, programs);
  }
}

}  // namespace

std::vector<std::string> find_programs(const std::vector<std::string>& paths) {
  std::vector<std::string> programs;
  for (const std::string& path : paths) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (error) cannot_read(path, error);
    if (fs::is_directory(status)) {
      collect(path, programs);
    } else {
      programs.push_back(path);
    }
  }
  return programs;
}

std::string baseline_path(const std::string& program) {
  std::error_code error;
  const fs::path whole = fs::absolute(program, error);
  const fs::path folder = error ? whole : fs::canonical(whole.parent_path(), error);
  if (error) cannot_read(program, error);

  fs::path root = folder;
  while (!is_folder(root / baselines) && root.has_relative_path()) root = root.parent_path();
  if (!is_folder(root / baselines)) root = folder;

  fs::path name = whole.extension() == ".xtl" ? whole.stem() : whole.filename();
  name += ".baseline";
  const fs::path path = (root / baselines / folder.lexically_relative(root) / name).lexically_normal();
  const fs::path from_here = path.lexically_proximate(fs::current_path(error));
  return (*from_here.begin() == ".." ? path : from_here).string();
}

bool file_exists(const std::string& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

void create_folders_above(const std::string& path) {
  const fs::path folder = fs::path(path).parent_path();
  std::error_code error;
  if (!folder.empty()) fs::create_directories(folder, error);
  if (error) fail("unwritable", fmt::format("cannot create {}: {}", folder.string(), error.message()));
}

}  // namespace xetal::cli
