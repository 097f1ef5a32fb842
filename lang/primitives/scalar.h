#pragma once

#include "lang/builtins/builtin.h"
#include "lang/values/value.h"

/// The scalar functions, under scalar extension. Arguments hold no Deferred, and errors have no place.
/// The result reuses the storage of an argument that nothing else refers to.
namespace xetal {

Value run_scalar(Builtin builtin, Value argument);
Value run_scalar(Builtin builtin, Value left, Value right);

}  // namespace xetal
