#pragma once

#include <memory>

#include "lang/core/core.h"
#include "lang/types/typing.h"

namespace xetal::types {

/// What a value of this type, or a function's final result, is made of.
core::ItemHint item_hint(Store& store, Type type);

/// Makes Core monomorphic, so that nothing later needs a type.
///
/// Two things depend on types at run time: whether an integer literal is an Int or a Float, and what a
/// built-in makes from no items. A function is copied once for each item type that its callers give to the
/// variables that decide those, and not at all if nothing calls it. The copies stand where it was defined.
class Specialiser {
 public:
  /// Adds the bindings of copies to `bindings`.
  Specialiser(core::Bindings& bindings, Typing& typing);
  ~Specialiser();

  /// Takes the next entry, as `infer` left it. New copies of earlier entries' functions come first in the
  /// result. Raises `too-complex` if the copies would be out of all proportion to the program.
  core::Program run(core::Program entry);

  void commit();
  void rollback();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace xetal::types
