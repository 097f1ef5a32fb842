#pragma once

#include <optional>
#include <vector>

#include "lang/core/core.h"
#include "lang/types/store.h"

namespace xetal::types {

struct BindingType {
  bool known = false;
  Scheme scheme;
  Span value;                      ///< What was bound, if the binding is no parameter.
  std::optional<Builtin> made_by;  ///< The built-in whose call that is.
};

/// What inference has learnt of a program. Of single expressions it leaves notes in `Expr::index`:
/// - a literal, a built-in or an axis subscript holds its Type;
/// - a variable holds the first fresh Type of its instance (see Store::instantiate), or 0 if it shares the
///   binding's own type, as a recursive use does.
struct Typing {
  Store store;
  std::vector<BindingType> bindings;  ///< By BindingId.
  size_t committed_bindings = 0;

  void commit() {
    store.commit();
    committed_bindings = bindings.size();
  }
  void rollback() {
    store.rollback();
    bindings.resize(committed_bindings);
  }
};

/// Whether binding `value` defines a function, which may be polymorphic.
inline bool defines_function(const core::Binding& binding, const core::Expr& value) {
  return value.form == core::Form::lambda && !binding.is_mutable;
}

}  // namespace xetal::types
