#include <dlfcn.h>
#include <mach-o/loader.h>

#include "runtime/cache/build_id.h"

namespace xetal::runtime {
namespace {

std::string read_uuid() {
  Dl_info image;
  if (dladdr(reinterpret_cast<const void*>(&read_uuid), &image) == 0) return {};
  const auto* header = static_cast<const mach_header_64*>(image.dli_fbase);
  const char* next = reinterpret_cast<const char*>(header + 1);
  for (uint32_t number = 0; number < header->ncmds; ++number) {
    const auto* command = reinterpret_cast<const load_command*>(next);
    if (command->cmd == LC_UUID) {
      const auto& uuid = reinterpret_cast<const uuid_command*>(command)->uuid;
      return {std::begin(uuid), std::end(uuid)};
    }
    next += command->cmdsize;
  }
  return {};
}

}  // namespace

const std::string& build_id() {
  static const std::string id = read_uuid();
  return id;
}

}  // namespace xetal::runtime
