#pragma once

#include "codegen/kernels/plan.h"

namespace xetal::codegen {

/// Adds the steps that look up cells, giving a buffer of i64: the routine on a CPU, and a grade and a binary
/// search on a GPU. The table and the wanted cells have one item type.
void plan_find(Plan& plan, const Schedule& schedule, const Find& find, std::vector<Span> sources);

}  // namespace xetal::codegen
