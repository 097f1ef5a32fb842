#include "lang/macros/search.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

namespace xetal::macros {
namespace {

namespace fs = std::filesystem;

/// Asks the folder for the name, since some disks would open the file under any letter case.
bool exists_as_spelled(const fs::path& path) {
  std::error_code error;
  if (!fs::is_regular_file(path, error)) return false;
  fs::directory_iterator entry(path.has_parent_path() ? path.parent_path() : ".", error);
  if (error) return true;
  for (; !error && entry != fs::directory_iterator(); entry.increment(error)) {
    if (entry->path().filename() == path.filename()) return true;
  }
  return false;
}

std::optional<LibraryFile> find_in(const Importer& place, const std::string& name,
                                   const LoaderOptions& options) {
  if (!place) {
    const std::string file = fs::path(name).lexically_normal().string();
    const auto text = options.builtin_library ? options.builtin_library(file) : std::nullopt;
    if (!text) return std::nullopt;
    return LibraryFile{.name = "std:" + file, .identity = "std:" + file, .builtin_text = text};
  }
  const fs::path path = fs::path(*place) / name;
  if (!exists_as_spelled(path)) return std::nullopt;
  return LibraryFile{path.string(), file_identity(path.string()), path.parent_path().string()};
}

std::vector<Importer> search_path(const Importer& importer) {
  std::vector<Importer> places{importer, "userlibs"};
  const char* variable = std::getenv("XETAL_PATH");
  for (std::string_view rest = variable ? variable : ""; !rest.empty();) {
    const std::string_view folder = rest.substr(0, rest.find(':'));
    if (!folder.empty()) places.emplace_back(folder);
    rest.remove_prefix(std::min(folder.size() + 1, rest.size()));
  }
  places.emplace_back(std::nullopt);
  return places;
}

}  // namespace

std::vector<LibraryFile> find_library(const std::string& name, const Importer& importer,
                                      const LoaderOptions& options, Span span) {
  const bool is_path =
      name.find('/') != std::string::npos || name.ends_with(".xtl") || name.ends_with(".xtlm");
  const std::vector<std::string> files =
      is_path ? std::vector{name} : std::vector{name + ".xtl", name + ".xtlm"};
  std::string searched;
  for (const Importer& place : is_path ? std::vector{importer} : search_path(importer)) {
    std::vector<LibraryFile> found;
    for (const std::string& file : files) {
      if (auto library = find_in(place, file, options)) found.push_back(*std::move(library));
    }
    if (!found.empty()) return found;
    searched += searched.empty() ? "" : ", ";
    searched += !place ? "the built-in libraries" : place->empty() ? "the working directory" : *place;
  }
  throw Failure({.code = "library-not-found",
                 .message = fmt::format("there is no library \"{}\"", name),
                 .span = span,
                 .notes = {fmt::format("looked for {}{} in {}", files[0], is_path ? "" : " and " + files[1],
                                       searched)}});
}

std::string file_identity(const std::string& path) {
  std::error_code error;
  const fs::path resolved = fs::canonical(path, error);
  return error ? path : resolved.string();
}

std::optional<std::string> read_file(const std::string& folder, const std::string& path,
                                     std::string& problem) {
  const fs::path whole = fs::path(folder) / path;
  std::error_code error;
  if (!fs::is_regular_file(whole, error)) {
    problem = error ? error.message() : "it is not a regular file";
    return std::nullopt;
  }
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(whole.c_str(), "rb"), std::fclose);
  std::string text;
  char buffer[1 << 14];
  for (size_t count; file && (count = std::fread(buffer, 1, sizeof buffer, file.get())) > 0;)
    text.append(buffer, count);
  if (file && !std::ferror(file.get())) return text;
  problem = std::generic_category().message(errno);
  return std::nullopt;
}

}  // namespace xetal::macros
