#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "lang/core/lower.h"
#include "lang/macros/contract.h"

namespace xetal::macros {

struct Module;

/// What one import brought. Either may be null.
struct Imported {
  const Module* library = nullptr;
  const Module* macros = nullptr;
};

/// By alias, without its colon.
using Aliases = std::map<std::string, Imported, std::less<>>;

/// A file, or an entry of a session, expanded and parsed. Its tree points into its text, so it never moves.
struct Module {
  Module() = default;
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  uint32_t file = 0;
  uint32_t unit = 0;  ///< For core::SourceUnit::id.
  core::FileKind kind = core::FileKind::program;
  bool is_builtin = false;

  Aliases aliases;
  std::vector<const Module*> libraries;  ///< Those that it imports, in order.
  syntax::MappedText text;
  syntax::Tree tree;

  /// Both by name without the prefix.
  std::set<std::string, std::less<>> exports;
  std::map<std::string, Contract, std::less<>> macros;
};

}  // namespace xetal::macros
