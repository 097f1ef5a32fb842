#pragma once

#include <vector>

#include "lang/diagnostics/diagnostic.h"

namespace xetal {
class SourceMap;
}

namespace xetal::macros {

/// Removes those of one file's warnings that a `# lint: allow` or `# lint-file: allow` comment covers.
void remove_allowed(std::vector<Diagnostic>& warnings, const SourceMap& sources, uint32_t file);

}  // namespace xetal::macros
