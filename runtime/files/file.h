#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>

namespace xetal::runtime {

/// The bytes of a file, and what keeps them alive.
struct FileBytes {
  std::string_view bytes;
  std::shared_ptr<const void> owner;
};

/// Raises `unreadable`.
std::string read_file(const std::string& path);

/// Maps a regular file, and reads any other kind. Raises `unreadable`.
FileBytes map_file(const std::string& path);

/// Writes the parts under a private name and renames that, so that a failure leaves an existing file whole
/// and a mapping of it stays valid. A device or a pipe is written directly. Raises `unwritable`.
void replace_file(const std::string& path, std::initializer_list<std::string_view> parts);

}  // namespace xetal::runtime
