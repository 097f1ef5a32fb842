#pragma once

#include <string>

#include "lang/diagnostics/diagnostic.h"

namespace xetal {

class SourceMap;

/// The diagnostic with its source lines, marks and notes. Ends with a newline.
std::string render(const Diagnostic& diagnostic, const SourceMap& sources);

}  // namespace xetal
