#include "lang/macros/linker.h"

#include <algorithm>

namespace xetal::macros {

void Linker::link(const Module& root, core::Program& program, const Listener& listener) {
  for (const Module* library : root.libraries) {
    if (std::find(linked_.begin(), linked_.end(), library) != linked_.end()) continue;
    linked_.push_back(library);
    link(*library, program, listener);
  }
  core::SourceUnit unit{.tree = root.tree, .kind = root.kind, .id = root.unit};
  for (const auto& [alias, imported] : root.aliases) {
    if (imported.library) unit.libraries[alias] = imported.library->unit;
  }
  program.main_file = root.file;  // The last module to get here is the one that was asked for.
  core::LoweredUnit lowered = lower(unit, environment_, program);
  if (listener) listener(root, std::move(lowered));
}

void Linker::undo_to(Mark mark) {
  environment_.top_level.undo_to(mark.names);
  linked_.resize(mark.libraries);
}

}  // namespace xetal::macros
