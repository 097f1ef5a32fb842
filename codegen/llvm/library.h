#pragma once

#include <llvm-c/Error.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

/// What every user of LLVM's C interface needs. Its C++ headers would take ten times as long to compile.
namespace xetal::codegen::ll {

/// Starts LLVM with the native target, once, and makes LLVM's fatal errors raise `internal` rather than
/// abort. Such a failure unwinds through LLVM without its destructors, so what it was working on must be
/// abandoned.
void start();
/// The first step of `start`. Before it, LLVM can do no more than name the host.
void run_static_constructors();

std::string take_message(char* message);

/// Raises `internal` if there is an error.
void check(LLVMErrorRef error, std::string_view activity);

template <auto dispose>
struct Disposer {
  void operator()(auto* handle) const { dispose(handle); }
};

template <typename Handle, auto dispose>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Disposer<dispose>>;

}  // namespace xetal::codegen::ll
