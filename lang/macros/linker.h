#pragma once

#include <functional>
#include <vector>

#include "lang/macros/module.h"

namespace xetal::macros {

/// Lowers modules into one program, each once, and each after the libraries that it imports.
class Linker {
 public:
  using Listener = std::function<void(const Module&, core::LoweredUnit)>;

  struct Mark {
    size_t names = 0;
    size_t libraries = 0;
  };

  Linker(core::Bindings& bindings, bool interactive, bool allow_rebind)
      : environment_{.bindings = bindings, .interactive = interactive, .allow_rebind = allow_rebind} {}

  /// `listener` hears of each module as it is lowered, `root` last.
  void link(const Module& root, core::Program& program, const Listener& listener = nullptr);

  [[nodiscard]] core::Environment& environment() { return environment_; }

  [[nodiscard]] Mark mark() const { return {environment_.top_level.mark(), linked_.size()}; }
  void undo_to(Mark mark);

 private:
  core::Environment environment_;
  std::vector<const Module*> linked_;
};

}  // namespace xetal::macros
