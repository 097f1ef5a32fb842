#pragma once

#include <coroutine>
#include <exception>
#include <utility>

#include "lang/values/value.h"

namespace xetal::machine {

/// A built-in that calls functions, written as a coroutine. It has a frame on the interpreter's own stack and
/// is suspended during each call, so recursion through it takes no native stack. An error that passes over it
/// destroys it, and its locals with it. Parameters must be values: they outlive the call that made it.
class Routine {
 public:
  struct promise_type {  // NOLINT(readability-identifier-naming): the standard fixes the name
    Routine get_return_object() { return Routine(Handle::from_promise(*this)); }
    static std::suspend_always initial_suspend() noexcept { return {}; }
    static std::suspend_always final_suspend() noexcept { return {}; }
    void return_value(Value value) { result = std::move(value); }
    // Rethrowing here is allowed, but clang then optimises the routine's destruction wrongly.
    void unhandled_exception() { failure = std::current_exception(); }

    Value result;
    std::exception_ptr failure;
  };
  using Handle = std::coroutine_handle<promise_type>;

  Routine(Routine&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  Routine& operator=(Routine&&) = delete;
  ~Routine() {
    if (handle_) handle_.destroy();
  }

  [[nodiscard]] Handle handle() const { return handle_; }

 private:
  explicit Routine(Handle handle) : handle_(handle) {}

  Handle handle_;
};

}  // namespace xetal::machine
