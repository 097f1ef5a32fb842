#pragma once

#include "ir/lower/stager.h"

/// Staging of control flow that depends on computed values.
namespace xetal::lower {

/// Chooses between two arms by a Bool scalar. An arm that only raises becomes a check.
Outcome stage_branch(Stager& stager, NodeId condition, const std::function<Outcome()>& yes,
                     const std::function<Outcome()>& no);

/// Stages `body`, which may call `recur`, on the arguments `entry`: as a loop if every such call is a tail
/// call, and otherwise as a function. The body is staged again each time that more is learnt about it.
Staged stage_recursion(Stager& stager, const Staged& entry,
                       const std::function<Outcome(const Staged&, Recursion&)>& body);
/// `frames` is how many calls of the machine's this one stands for.
Outcome recur(Stager& stager, Recursion& recursion, const Staged& arguments, bool is_tail, int64_t frames);
bool is_native(const Recursion& recursion);

/// Applies `step` to the state a known number of times.
Staged stage_counted_loop(Stager& stager, int64_t times, Staged state,
                          const std::function<Staged(const Staged&)>& step);

}  // namespace xetal::lower
