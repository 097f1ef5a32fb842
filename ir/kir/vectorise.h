#pragma once

#include "ir/kir/kir.h"

namespace xetal::kir {

/// Replaces each `lanes` loop with plain loops over vectors, in the manner of ISPC (Pharr and Mark, 2012).
/// Control flow that differs between lanes runs under masks, and a lane that is masked off never touches
/// memory or fails. A loop whose turns cannot share a vector (it calls, is atomic, or has scratch space in
/// local memory) becomes a scalar `loop`.
///
/// In the result the operands of a pure op all have one lane count, constants are scalar, and the operand of
/// `branch`, `repeat` and `fail_if` is scalar. A vector may have any length. Memories and parameters stay.
Kernel vectorise(const Kernel& kernel);

}  // namespace xetal::kir
