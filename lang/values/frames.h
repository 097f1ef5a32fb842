#pragma once

#include "lang/values/print.h"

namespace xetal {

/// Appends the text of a value that `needs_layout`. Raises `too-large` for a drawing beyond all use.
void print_layout(std::string& out, const Value& value, PrintStyle style);

/// Whether the value is a tuple, or is drawn in a frame.
bool needs_layout(const Value& value, PrintStyle style);

}  // namespace xetal
