#pragma once

#include <sys/stat.h>

#include <cstdint>

namespace xetal::runtime {

/// When a file was last written, in nanoseconds. macOS has its own name for the field.
inline int64_t modified_at(const struct stat& status) {
#ifdef __APPLE__
  const timespec& time = status.st_mtimespec;
#else
  const timespec& time = status.st_mtim;
#endif
  return int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

}  // namespace xetal::runtime
