#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "lang/machine/function.h"
#include "lang/machine/module.h"

namespace xetal::machine {

/// What the running entry of a session has changed, so that it can be undone. Holding the old values also
/// keeps the code of earlier entries alive while it runs.
class Journal {
 public:
  [[nodiscard]] uint32_t entry() const { return entry_; }

  /// Call before changing the cell.
  void save(const Value& cell) {
    auto& current = cell.as<Cell>();
    if (current.entry == entry_) return;
    current.entry = entry_;
    cells_.push_back({cell, current.state, current.value});
  }

  /// Call before defining the global.
  void save(const Globals& globals, core::BindingId id) { globals_.push_back({id, globals[id]}); }

  void commit() {
    cells_.clear();
    globals_.clear();
    ++entry_;
  }

  void undo(Globals& globals) {
    for (SavedCell& saved : cells_) {
      saved.cell.as<Cell>().state = saved.state;
      saved.cell.as<Cell>().value = std::move(saved.value);
    }
    for (; !globals_.empty(); globals_.pop_back())
      globals[globals_.back().id] = std::move(globals_.back().value);
    commit();
  }

 private:
  struct SavedCell {
    Value cell;
    Cell::State state;
    Value value;
  };
  struct SavedGlobal {
    core::BindingId id;
    std::optional<Value> value;
  };

  uint32_t entry_ = 1;
  std::vector<SavedCell> cells_;
  std::vector<SavedGlobal> globals_;
};

}  // namespace xetal::machine
