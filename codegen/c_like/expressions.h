#pragma once

#include <span>
#include <string>

#include "codegen/c_like/dialect.h"
#include "ir/kir/kir.h"

namespace xetal::codegen::c_like {

/// Fills in one of a dialect's patterns.
std::string fill_in(std::string_view pattern, std::string_view first, std::string_view second = {});

inline std::string_view type_name(const Dialect& dialect, kir::Scalar type) {
  return dialect.types[static_cast<size_t>(type)];
}

/// Reads back with exactly these bits and this type, and needs no brackets as an operand.
std::string literal(const Dialect& dialect, kir::Scalar type, int64_t bits);

/// A pure op on names or literals of type `from` (a select's first aside), free of undefined behaviour.
std::string expression(const Dialect& dialect, const kir::Instruction& instruction, kir::Scalar from,
                       std::span<const std::string> operands);

}  // namespace xetal::codegen::c_like
