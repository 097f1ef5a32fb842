#include "lang/diagnostics/diagnostic.h"

namespace xetal {

void fail(std::string code, std::string message, Span span) {
  throw Failure({.code = std::move(code), .message = std::move(message), .span = span});
}

void internal_error(std::string message) {
  throw Failure({.code = "internal",
                 .message = std::move(message),
                 .notes = {"this is a fault in xetal, not in the program"}});
}

}  // namespace xetal
