#pragma once

#include <functional>
#include <span>

#include "lang/machine/domain.h"

/// Single calls on the reference evaluator, for a domain that replays its work. They are re-entrant and cheap
/// to start. An error comes out placed by the CallSite, whose depth counts towards `stack-overflow`.
namespace xetal {

class World;

/// Gives the plain value of a Deferred. May be empty if there are none.
using Force = std::function<Value(const Value&)>;

/// Performs a call of any built-in. The arguments are left as they are. Like any call, it may hand on a
/// Deferred that it had no need to read.
Value run_reference(World& world, const Call& call, const Force& force = {});

/// Applies a function value to arguments in curried order.
Value apply_reference(World& world, const Value& function, std::span<const Value> arguments,
                      const CallSite& site, const Force& force = {});

}  // namespace xetal
