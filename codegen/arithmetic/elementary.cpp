#include "codegen/arithmetic/elementary.h"

#include "lang/diagnostics/diagnostic.h"

namespace xetal::codegen {

terms::Real write_elementary(const Schedule&, xir::ScalarOp op, terms::Real, terms::Real) {
  internal_error("arithmetic: no kernel code for " + std::string(xir::name(op)));
}

}  // namespace xetal::codegen
