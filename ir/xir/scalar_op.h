#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string_view>

namespace xetal::xir {

/// The type of an array's items. Its text is `bool`, `i64` or `f64`.
enum class Item : uint8_t { boolean, integer, real };

/// The item-wise operations, with the language's meaning and errors. Operands share one Item, and nothing
/// converts implicitly.
enum class ScalarOp : uint8_t {
#define XETAL_SCALAR_OP(name, ...) name,
#include "ir/xir/scalar_ops.def"
#undef XETAL_SCALAR_OP
};

/// `floor` and `ceil` fail from this magnitude up.
inline constexpr double rounding_limit = 9.0e18;
/// An Int power fails from this exponent up, whatever its base.
inline constexpr int64_t exponent_limit = int64_t{1} << 32;

std::string_view name(ScalarOp op);
std::optional<ScalarOp> find_scalar_op(std::string_view name);
int arity(ScalarOp op);
/// Nothing if the op does not take that type.
std::optional<Item> result_item(ScalarOp op, Item operands);
/// Roughly the machine instructions for one item, which fusion weighs against a store and a load.
int cost(ScalarOp op, Item operands);

/// Bounds, both included, on every item of an Int or Bool array. For Floats it says nothing.
struct Interval {
  int64_t low = std::numeric_limits<int64_t>::min();
  int64_t high = std::numeric_limits<int64_t>::max();

  [[nodiscard]] bool contains(int64_t n) const { return low <= n && n <= high; }
  [[nodiscard]] bool is_constant() const { return low == high; }
  [[nodiscard]] bool within(Interval other) const { return other.low <= low && high <= other.high; }
  [[nodiscard]] Interval joined(Interval other) const {
    return {low < other.low ? low : other.low, high > other.high ? high : other.high};
  }
  friend bool operator==(const Interval&, const Interval&) = default;
};

/// What is known of an operand before the kernel runs.
struct Known {
  Interval range;
  std::optional<double> real;  ///< The value of a Float constant.
};

/// Bounds on the result where the op succeeds. Where it fails a kernel may go on with any value, so memory
/// safety must not rest on a range that passed through an op that can fail.
Interval result_range(ScalarOp op, Item operands, std::span<const Known> known);
bool can_fail(ScalarOp op, Item operands, std::span<const Known> known);

}  // namespace xetal::xir
