#include "runtime/files/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "lang/diagnostics/diagnostic.h"

namespace xetal::runtime {
namespace {

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (is_open()) ::close(number_);
  }

  [[nodiscard]] bool is_open() const { return number_ >= 0; }
  [[nodiscard]] int number() const { return number_; }
  /// Some file systems report a failed write only here.
  [[nodiscard]] bool close() { return ::close(std::exchange(number_, -1)) == 0; }

 private:
  int number_;
};

[[noreturn]] void cannot_read(const std::string& path, int error) {
  fail("unreadable", fmt::format("cannot read {}: {}", path, std::generic_category().message(error)));
}

[[noreturn]] void cannot_write(const std::string& path, int error) {
  fail("unwritable", fmt::format("cannot write {}: {}", path, std::generic_category().message(error)));
}

std::string read_all(const Descriptor& file, const std::string& path) {
  if (!file.is_open()) cannot_read(path, errno);
  std::string contents;
  std::array<char, 1 << 16> block;
  while (const ssize_t count = ::read(file.number(), block.data(), block.size())) {
    if (count > 0) {
      contents.append(block.data(), static_cast<size_t>(count));
    } else if (errno != EINTR) {
      cannot_read(path, errno);
    }
  }
  return contents;
}

bool write_and_close(Descriptor& file, std::initializer_list<std::string_view> parts) {
  for (std::string_view rest : parts) {
    while (!rest.empty()) {
      const ssize_t count = ::write(file.number(), rest.data(), rest.size());
      if (count < 0 && errno != EINTR) return false;
      if (count > 0) rest.remove_prefix(static_cast<size_t>(count));
    }
  }
  return file.close();
}

/// The file that a symbolic link names, as a rename would replace the link itself.
std::string follow_links(const std::string& path) {
  std::array<char, PATH_MAX> resolved;
  return ::realpath(path.c_str(), resolved.data()) ? resolved.data() : path;
}

/// The standard stream that already writes to this file, as with `/dev/stdout`, or -1.
int stream_on(const struct stat& file) {
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat open;
    if (::fstat(stream, &open) == 0 && open.st_dev == file.st_dev && open.st_ino == file.st_ino)
      return stream;
  }
  return -1;
}

/// Creates a file in the folder of `target`, and gives its descriptor and name.
std::pair<int, std::string> create_beside(const std::string& target) {
  const std::string folder = target.substr(0, target.rfind('/') + 1);
  for (int attempt = 0;; ++attempt) {
    std::string name = fmt::format("{}.xetal-{}-{}.tmp", folder, ::getpid(), attempt);
    const int number = ::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (number >= 0 || errno != EEXIST) return {number, std::move(name)};
  }
}

}  // namespace

std::string read_file(const std::string& path) {
  return read_all(Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC)), path);
}

FileBytes map_file(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status;
  if (!file.is_open() || ::fstat(file.number(), &status) != 0) cannot_read(path, errno);
  if (!S_ISREG(status.st_mode) || status.st_size == 0) {
    const auto contents = std::make_shared<const std::string>(read_all(file, path));
    return {*contents, contents};
  }
  const auto size = static_cast<size_t>(status.st_size);
  void* const start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number(), 0);
  if (start == MAP_FAILED) cannot_read(path, errno);
  return {{static_cast<const char*>(start), size}, {start, [size](void* pages) { ::munmap(pages, size); }}};
}

void replace_file(const std::string& path, std::initializer_list<std::string_view> parts) {
  struct stat old;
  const bool exists = ::stat(path.c_str(), &old) == 0;
  if (const int stream = exists ? stream_on(old) : -1; stream >= 0 || (exists && !S_ISREG(old.st_mode))) {
    Descriptor file(stream >= 0 ? ::dup(stream) : ::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!file.is_open() || !write_and_close(file, parts)) cannot_write(path, errno);
    return;
  }
  if (exists && ::access(path.c_str(), W_OK) != 0) cannot_write(path, errno);

  const std::string target = follow_links(path);
  const auto [number, draft] = create_beside(target);
  Descriptor file(number);
  if (!file.is_open()) cannot_write(path, errno);
  if (exists) ::fchmod(file.number(), old.st_mode & 0777);
  if (!write_and_close(file, parts) || std::rename(draft.c_str(), target.c_str()) != 0) {
    const int error = errno;
    ::unlink(draft.c_str());
    cannot_write(path, error);
  }
}

}  // namespace xetal::runtime
