#pragma once

#include <map>
#include <string>
#include <vector>

#include "lang/core/core.h"
#include "lang/core/listing.h"
#include "lang/core/name_table.h"
#include "lang/diagnostics/diagnostic.h"
#include "lang/syntax/tree.h"

namespace xetal::core {

enum class FileKind : uint8_t { program, library, macro_library };

/// One parsed file, or one entry of a session.
struct SourceUnit {
  const syntax::Tree& tree;
  FileKind kind = FileKind::program;
  uint32_t id = 0;  ///< Units with the same id share their top-level names.
  std::map<std::string, uint32_t, std::less<>> libraries;  ///< The id that each alias stands for.
};

/// What all the units of one program share.
struct Environment {
  Bindings& bindings;
  bool interactive = false;
  bool allow_rebind = false;
  NameTable top_level;
  uint32_t fresh_names = 0;
};

struct LoweredUnit {
  std::vector<Diagnostic> warnings;
  std::vector<Label> annotations;  ///< For SourceMap::annotate.
  std::vector<ListedItem> listing;
  std::vector<std::string> erased;
};

/// Desugars a unit, resolves its names and appends its statements to `program`. Expects the libraries that
/// it imports to have been lowered. Raises the errors of the scope rules, but leaves an unknown name to the
/// checker.
LoweredUnit lower(const SourceUnit& unit, Environment& environment, Program& program);

/// Binds a plain variable at the top level of the units with this id, without a statement.
BindingId declare_variable(const std::string& name, uint32_t unit, Environment& environment);

/// The binding that a top-level name of a lowered unit has.
std::optional<BindingId> find_top_level(std::string_view name, uint32_t unit, const Environment& environment);

}  // namespace xetal::core
