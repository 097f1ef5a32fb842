#pragma once

#include <optional>
#include <span>

#include "lang/core/core.h"
#include "lang/values/value.h"

namespace xetal {

/// Calls that are not tail calls raise `stack-overflow` at this depth.
inline constexpr uint32_t max_call_depth = 2'000'000;

/// Where an error in a call is reported.
struct CallSite {
  Span span;
  Span caller;         ///< Inside a library, the innermost call made from the main file.
  uint32_t depth = 0;  ///< Calls in progress, which count towards `stack-overflow`.
};

/// A built-in with all of its arguments, in curried order.
struct Call {
  Builtin builtin;
  Axes axes;
  core::ItemHint result_hint = core::ItemHint::unknown;
  std::span<Value> arguments;
  CallSite site;
};

/// Takes array work over from the machine. Without one, the machine is the reference evaluator.
///
/// A domain may put work off, and with it that work's errors and the prints that follow. So any method may
/// raise an error that belongs to an earlier call; it is already placed, and the machine raises it as it is.
/// The machine calls `drain` before anything that could show the difference.
class ArrayDomain {
 public:
  virtual ~ArrayDomain() = default;

  /// Offers a call of any built-in, unless it is a scalar function of scalars that are not deferred.
  /// After a refusal the machine runs the reference primitive, and forces what that needs to read.
  virtual std::optional<Value> apply(const Call& call) = 0;

  /// Offers a saturated call of a closure that has been called often. After a refusal the machine makes the
  /// call itself, and waits twice as long before it offers that lambda again.
  virtual std::optional<Value> call(const Value& closure, std::span<const Value> arguments,
                                    const CallSite& site) = 0;

  /// The plain value of a Deferred.
  virtual Value force(const Value& deferred) = 0;

  /// Takes over printing a value, or refuses when nothing is pending and the value holds no Deferred.
  virtual bool defer_print(const Value& value) = 0;

  /// Offers a guard on a deferred condition, one of whose ways is only this call, which raises. If the domain
  /// takes it over, the machine goes the other way.
  virtual bool defer_guard(const Value& /*condition*/, bool /*raises_if*/, const Call& /*call*/) {
    return false;
  }

  /// Finishes all pending work: prints what is due, and raises the first error, if there is one.
  virtual void drain() = 0;
};

}  // namespace xetal
