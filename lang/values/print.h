#pragma once

#include <string>

#include "lang/values/value.h"

namespace xetal {

struct PrintStyle {
  bool ascii = false;  ///< Frames are drawn in ASCII.
  bool box = false;    ///< Flat arrays are framed too.
};

/// Appends the text of a value that holds no Deferred, without a final newline.
void print_value(std::string& out, const Value& value, PrintStyle style = {});
std::string format_value(const Value& value, PrintStyle style = {});

/// Appends the shortest digits that read back as the number, always in positional notation.
void print_real(std::string& out, double number);
std::string format_real(double number);
/// The same, but a whole number gets no `.0`.
std::string format_real_briefly(double number);

}  // namespace xetal
