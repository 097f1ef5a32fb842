#pragma once

#include "lang/values/value.h"

/// Arrays as SVG documents. A leading extra axis makes the frames of an animation.
namespace xetal::primitives {

Value draw_grid(const Value& cells);
Value draw_number_grid(const Value& scale, const Value& cells);
Value draw_path(const Value& points);

}  // namespace xetal::primitives
