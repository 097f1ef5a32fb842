#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "lang/values/value.h"

namespace xetal {

/// How an array's items are stored: uint8_t, int64_t, double, char32_t or Value.
/// A Bool counts as an Int wherever one is wanted, so an array whose static type is Int may hold Bools.
enum class ItemType : uint8_t { boolean, integer, real, character, general };

using Shape = std::vector<int64_t>;

inline constexpr int64_t max_items = int64_t{1} << 28;

/// The product of the extents, or the greatest Int if that overflows.
int64_t item_count(std::span<const int64_t> shape);

/// The Ints first, first + step, ...
struct Progression {
  int64_t first;
  int64_t step;
};

/// A dense row-major array of rank 1 or more.
class Array final : public Object {
 public:
  static constexpr Kind kind = Kind::array;

  /// An array whose items are yet to be written. Raises `too-large`.
  static Value make(ItemType type, Shape shape);
  /// A vector that takes no storage until its items are read, and so may pass `max_items`.
  static Value make_progression(Progression progression, int64_t count);
  /// An array over memory that `owner` keeps alive. It is never changed in place.
  static Value adopt(ItemType type, Shape shape, const void* items, std::shared_ptr<const void> owner);

  [[nodiscard]] ItemType type() const;
  [[nodiscard]] const Shape& shape() const;
  [[nodiscard]] int64_t count() const;
  [[nodiscard]] std::optional<Progression> progression() const;

  /// The items. Stores those of a progression, which may raise `too-large`.
  [[nodiscard]] const void* data() const;
  template <class T>
  [[nodiscard]] std::span<const T> items() const {
    return {static_cast<const T*>(data()), static_cast<size_t>(count())};
  }
  template <class T>
  [[nodiscard]] std::span<T> mutable_items();
  [[nodiscard]] Value item(int64_t index) const;

  /// Set by the compiler on short Int vectors that come from shapes, whose arithmetic stays on the host.
  bool describes_shape = false;
};

}  // namespace xetal
