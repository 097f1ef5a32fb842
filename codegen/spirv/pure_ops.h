#pragma once

#include "codegen/spirv/module.h"

namespace xetal::codegen::spirv {

/// Writes a pure op that has operands. `from` is the type of the last, and `to` that of the result.
Id write_pure_op(Module& module, Flavour flavour, kir::Op op, kir::Scalar from, kir::Scalar to,
                 const Words& operands);

}  // namespace xetal::codegen::spirv
