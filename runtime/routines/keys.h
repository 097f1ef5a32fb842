#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>

#include "ir/kir/kir.h"
#include "lang/diagnostics/diagnostic.h"

namespace xetal::runtime {

/// A number that orders and equates as the item does in a sort: NaNs are equal and last, and -0.0 is 0.0.
template <typename Item>
uint64_t key_of(Item item) {
  constexpr uint64_t sign = uint64_t{1} << 63;
  if constexpr (std::is_integral_v<Item>) {
    return static_cast<uint64_t>(int64_t{item}) ^ sign;
  } else {
    const auto bits = std::bit_cast<int64_t>(double{item});
    const uint64_t magnitude = bits & ~sign;
    const uint64_t negative = bits >> 63;
    return std::isnan(item) ? ~uint64_t{0} : sign + ((magnitude ^ negative) - negative);
  }
}

struct KeyRange {
  uint64_t least = std::numeric_limits<uint64_t>::max();
  uint64_t greatest = 0;

  void include(uint64_t key) {
    least = std::min(least, key);
    greatest = std::max(greatest, key);
  }
  [[nodiscard]] uint64_t spread() const { return greatest - least; }
};

/// Calls the action with a pointer to the items in their own type.
template <typename Action>
void with_items(kir::Scalar item, const void* items, const Action& action) {
  switch (item) {
    case kir::Scalar::i8: return action(static_cast<const int8_t*>(items));
    case kir::Scalar::i16: return action(static_cast<const int16_t*>(items));
    case kir::Scalar::i32: return action(static_cast<const int32_t*>(items));
    case kir::Scalar::i64: return action(static_cast<const int64_t*>(items));
    case kir::Scalar::f32: return action(static_cast<const float*>(items));
    case kir::Scalar::f64: return action(static_cast<const double*>(items));
    case kir::Scalar::none:
    case kir::Scalar::i1: break;
  }
  internal_error("a routine was given a buffer that holds no numbers");
}

}  // namespace xetal::runtime
