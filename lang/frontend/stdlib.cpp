#include "lang/frontend/stdlib.h"

namespace xetal {
namespace {

using std::string_view_literals::operator""sv;

struct Library {
  std::string_view file_name;
  std::string_view text;
};

constexpr Library libraries[] = {
#include "lang/frontend/stdlib.inc"
};

}  // namespace

std::optional<std::string_view> standard_library(std::string_view file_name) {
  for (const Library& library : libraries) {
    if (library.file_name == file_name) return library.text;
  }
  return std::nullopt;
}

}  // namespace xetal
