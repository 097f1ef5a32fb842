#pragma once

#include "ir/lower/stager.h"

namespace xetal::lower {

using Arguments = std::span<const Staged>;

/// Lowers one call, with all its arguments in curried order, into the stager's current scope.
Staged lower_builtin(Stager& stager, Builtin builtin, const Axes& axes, core::ItemHint hint,
                     Arguments arguments);

/// Whether `lower_builtin` knows the built-in at all.
bool can_lower(Builtin builtin);

/// The general rule for a subscript: moves that axis of the last argument to the front, and back in the
/// result.
Staged lower_along_axis(Stager& stager, const Axes& axes, Arguments arguments,
                        const std::function<Staged(std::vector<Staged>)>& function);

}  // namespace xetal::lower
