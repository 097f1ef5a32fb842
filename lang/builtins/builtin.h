#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace xetal {

enum class Builtin : uint8_t {
#define XETAL_BUILTIN(id, ...) id,
#include "lang/builtins/builtins.def"
#undef XETAL_BUILTIN
};

enum class BuiltinGroup : uint8_t {
  scalar,   ///< Item by item, with scalar extension.
  pure,     ///< A function of its arguments alone.
  control,  ///< Calls functions, passes values on whole, or raises: the machine runs it.
  effect,   ///< Reads or changes something outside its arguments.
};

struct BuiltinInfo {
  Builtin id;
  std::string_view name;
  int arity;
  BuiltinGroup group;
  std::string_view type;
};

inline constexpr BuiltinInfo builtin_table[] = {
#define XETAL_BUILTIN(id, name, arity, group, type) {Builtin::id, name, arity, BuiltinGroup::group, type},
#include "lang/builtins/builtins.def"
#undef XETAL_BUILTIN
};

constexpr const BuiltinInfo& info(Builtin builtin) { return builtin_table[static_cast<size_t>(builtin)]; }

constexpr std::optional<Builtin> find_builtin(std::string_view name) {
  for (const BuiltinInfo& row : builtin_table) {
    if (row.name == name) return row.id;
  }
  return std::nullopt;
}

/// The digits of an axis subscript in the order written, each from 1. Empty when there is no subscript.
struct Axes {
  uint8_t count = 0;
  uint8_t digits[9] = {};

  [[nodiscard]] bool empty() const { return count == 0; }
  [[nodiscard]] std::span<const uint8_t> list() const { return {digits, count}; }
  void push_back(int digit) { digits[count++] = static_cast<uint8_t>(digit); }
};

}  // namespace xetal
