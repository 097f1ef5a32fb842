#pragma once

#include <span>

#include "lang/core/core.h"
#include "lang/types/typing.h"

namespace xetal::types {

/// Quantifies the variables of `type` that are deeper than `level`.
Scheme generalise(Store& store, Type type, Level level);

/// A top-level statement that has been inferred, but neither generalised nor defaulted.
struct OpenStatement {
  const core::Statement* statement;
  Type type;
  Type first_made;  ///< The types made while inferring it are first_made to end_made - 1.
  Type end_made;
};

/// Generalises the functions of a group of statements, then defaults the rest. A group is one statement, or
/// those from the first use of a name that is not yet defined to the last such definition.
void close_group(std::span<const OpenStatement> group, const core::Bindings& bindings, Typing& typing);

/// Makes Ints of the numbers that the entry leaves shared and undecided, as its code is about to be fixed.
void close_entry(Store& store);

}  // namespace xetal::types
