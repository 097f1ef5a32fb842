#pragma once

#include "lang/values/array.h"

namespace xetal {

/// A numeric array or scalar whose type and shape are known before its items are.
/// Tuples, closures and variables may hold one; boxes and arrays never do.
struct Deferred : Object {
  static constexpr Kind kind = Kind::deferred;
  Deferred(ItemType type, Shape shape) : type(type), shape(std::move(shape)) {}

  ItemType type;
  Shape shape;
};

}  // namespace xetal
