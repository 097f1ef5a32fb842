#include <link.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "runtime/cache/build_id.h"

namespace xetal::runtime {
namespace {

using Segment = ElfW(Phdr);

std::string find_in_notes(const char* note, const Segment& segment) {
  const size_t alignment = std::max<size_t>(segment.p_align, 4);
  const auto padded = [&](size_t size) { return (size + alignment - 1) / alignment * alignment; };
  for (const char* end = note + segment.p_memsz; note + sizeof(ElfW(Nhdr)) <= end;) {
    ElfW(Nhdr) header;
    std::memcpy(&header, note, sizeof header);
    const char* contents = note + padded(sizeof header + header.n_namesz);
    if (header.n_type == NT_GNU_BUILD_ID) return {contents, header.n_descsz};
    note = contents + padded(header.n_descsz);
  }
  return {};
}

int read_if_ours(dl_phdr_info* object, size_t /*size*/, void* result) {
  const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
  const uintptr_t ours = reinterpret_cast<uintptr_t>(&read_if_ours) - object->dlpi_addr;
  const auto holds_ours = [&](const Segment& s) {
    return s.p_type == PT_LOAD && ours - s.p_vaddr < s.p_memsz;
  };
  if (std::ranges::none_of(segments, holds_ours)) return 0;
  std::string& id = *static_cast<std::string*>(result);
  for (const Segment& segment : segments) {
    if (segment.p_type != PT_NOTE || !id.empty()) continue;
    id = find_in_notes(reinterpret_cast<const char*>(object->dlpi_addr + segment.p_vaddr), segment);
  }
  return 1;
}

}  // namespace

const std::string& build_id() {
  static const std::string id = [] {
    std::string found;
    dl_iterate_phdr(read_if_ours, &found);
    return found;
  }();
  return id;
}

}  // namespace xetal::runtime
