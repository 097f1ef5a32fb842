#pragma once

#include <span>

#include "codegen/targets/schedule.h"
#include "ir/kir/builder.h"
#include "ir/xir/scalar_op.h"

namespace xetal::codegen {

/// One item in a kernel: an i1, i64 or f64, and what is known of it.
struct Operand {
  kir::Value value;
  xir::Known known;
};

/// Writes a scalar op as plain kernel IR that vectorises, with a `fail_if` wherever the evaluator would
/// raise. Checks that the ranges rule out are left out. No operand, in or out of its range, can trap or hang.
/// Code outside a `lanes` loop is faster from a schedule with one lane.
kir::Value write_scalar_op(kir::Builder& builder, const Schedule& schedule, xir::ScalarOp op, xir::Item item,
                           std::span<const Operand> operands);

/// How `write_scalar_op` does `idiv` and `mod` of these operands, and why.
std::string explain_division(kir::Builder& builder, const Schedule& schedule,
                             std::span<const Operand> operands);

/// Whether a Float a * b + c may round once.
bool fuses_multiply_add(const Schedule& schedule);
/// a * b + c on Floats, by one `fma` where that is allowed.
kir::Value write_multiply_add(kir::Builder& builder, const Schedule& schedule, kir::Value a, kir::Value b,
                              kir::Value c);

}  // namespace xetal::codegen
