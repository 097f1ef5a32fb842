#pragma once

#include <string>

#include "lang/builtins/builtin.h"
#include "lang/types/store.h"

/// Types to text and back.
namespace xetal::types {

/// The type of a built-in, read from its row of the table, with fresh variables.
Type builtin_type(Store& store, Builtin builtin, Level level);

/// A type as `xetal type` lists it, constraints first.
std::string spell_scheme(Store& store, Type type);

/// A type without constraints, for a message. A long one is cut short.
std::string spell_type(Store& store, Type type);

/// As `spell_type`, but a constrained variable is described by what it would accept.
std::string describe_type(Store& store, Type type);

/// "expected E, found F".
std::string describe_clash(Store& store, const Clash& clash);

}  // namespace xetal::types
