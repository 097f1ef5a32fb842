#include "lang/core/core.h"

#include "lang/diagnostics/diagnostic.h"

namespace xetal::core {

void fail_unresolved(const Binding& binding, Span use) {
  const std::string& name = binding.name;
  const bool bare_function = name.find('_') != std::string::npos && name.find(':') == std::string::npos;
  if (!bare_function && !name.starts_with("[]")) fail("undefined-name", "`" + name + "` is not defined", use);

  Diagnostic error{.code = "unknown-builtin", .message = "there is no built-in `" + name + "`", .span = use};
  const auto letters = [](std::string_view spelling) {
    std::string kept(spelling);
    std::erase(kept, '_');
    return kept;
  };
  for (const BuiltinInfo& row : builtin_table) {
    if (letters(row.name) == letters(name)) error.hints = {"did you mean `" + std::string(row.name) + "`?"};
  }
  throw Failure(std::move(error));
}

}  // namespace xetal::core
