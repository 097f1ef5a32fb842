#include "codegen/arithmetic/terms.h"

#include "lang/diagnostics/diagnostic.h"

namespace xetal::codegen::terms {

kir::Builder& builder_among(std::initializer_list<kir::Builder*> builders) {
  for (kir::Builder* builder : builders) {
    if (builder) return *builder;
  }
  internal_error("arithmetic: an op on literals alone belongs to no kernel");
}

}  // namespace xetal::codegen::terms
