#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "lang/core/core.h"

namespace xetal::core {

/// What a name means at some point of a program.
struct Meaning {
  enum class State : uint8_t {
    awaited,     ///< Late-bound, and its definition is still to come.
    bound,       ///< A second binding in the same scope is an error.
    shadowable,  ///< Bound in a way that lets a second binding shadow it.
    erased,
  };

  BindingId binding = 0;
  State state = State::bound;
  uint32_t scope = 0;  ///< How many lambdas enclose its binding.
};

/// A map that can go back to an earlier state, at a cost that depends only on what has changed since.
/// That is how a lambda's scope ends, and how a session forgets a failed entry.
class NameTable {
 public:
  [[nodiscard]] std::optional<Meaning> find(const std::string& name) const {
    const auto found = meanings_.find(name);
    return found == meanings_.end() ? std::nullopt : std::optional(found->second);
  }

  void set(const std::string& name, Meaning meaning) {
    changes_.emplace_back(name, find(name));
    meanings_[name] = meaning;
  }

  [[nodiscard]] size_t mark() const { return changes_.size(); }

  void undo_to(size_t mark) {
    for (; changes_.size() > mark; changes_.pop_back()) {
      const auto& [name, before] = changes_.back();
      if (before) {
        meanings_[name] = *before;
      } else {
        meanings_.erase(name);
      }
    }
  }

 private:
  std::unordered_map<std::string, Meaning> meanings_;
  std::vector<std::pair<std::string, std::optional<Meaning>>> changes_;
};

}  // namespace xetal::core
