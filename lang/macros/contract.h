#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lang/diagnostics/span.h"

namespace xetal {
class SourceMap;
}

namespace xetal::macros {

struct Call;

enum class Side : uint8_t { undeclared, nothing, text, code, notation };

/// What the `##` lines above a macro promise.
struct Contract {
  Side left = Side::undeclared;
  Side right = Side::undeclared;
  std::vector<std::string> binds;
  bool copies_arguments = true;
  std::string draws;  ///< The macro that draws a `notation` side.
  Span draws_line;
};

/// Reads the block of `##` lines that ends on the line above `definition`. Raises `bad-contract`.
Contract read_contract(const SourceMap& sources, Span definition);

/// Raises the error of a call that breaks `takes:` or `binds:`, or has a faulty code string.
void check_call(const Contract& contract, const Call& call);

/// Raises `unused-argument` if the expansion dropped a name or a number of an argument.
void check_arguments_copied(const Call& call, const std::string& expansion);

}  // namespace xetal::macros
