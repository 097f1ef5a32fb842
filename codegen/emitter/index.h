#pragma once

#include <compare>
#include <optional>
#include <span>

#include "codegen/emitter/hints.h"
#include "codegen/kernels/kernel_writer.h"
#include "ir/xir/graph.h"

namespace xetal::codegen {

/// offset + the sum of factor * atom: a position along one axis, or in memory.
struct Index {
  struct Term {
    uint32_t atom;
    int64_t factor;
    friend auto operator<=>(const Term&, const Term&) = default;
  };

  int64_t offset = 0;
  std::vector<Term> terms;  ///< In order of atom, none with the factor 0.

  [[nodiscard]] bool is_constant() const { return terms.empty(); }
  friend auto operator<=>(const Index&, const Index&) = default;
};

/// One Index for each axis.
using Position = std::vector<Index>;

/// Where a loop variable comes from, so that what divides it can ask for a better loop.
struct LoopAxis {
  LoopHints* hints = nullptr;
  int64_t stride = 1;
  int64_t extent = 0;
};

/// The algebra of one kernel's indices. It knows the bounds of every atom, which lets most divisions cancel
/// before any code is written.
class Indices {
 public:
  Indices(KernelWriter& out, const Schedule& schedule) : out_(out), schedule_(schedule) {}

  /// A value of the kernel's, valid from the block of that depth inwards.
  Index variable(kir::Value value, xir::Interval range, uint32_t depth, LoopAxis axis = {});

  [[nodiscard]] Index sum(const Index& a, const Index& b, int64_t b_factor = 1) const;
  [[nodiscard]] Index apply(const xir::AxisMap& map, const Position& position) const;
  /// The floored quotient and remainder by a positive number.
  std::pair<Index, Index> divide(const Index& dividend, int64_t divisor);
  [[nodiscard]] Index flatten(const Position& position, std::span<const int64_t> shape) const;
  Position unflatten(Index flat, std::span<const int64_t> shape);

  [[nodiscard]] xir::Interval range(const Index& index) const;
  /// The depth of the outermost block in which the position is known.
  [[nodiscard]] uint32_t depth(const Position& position) const;
  /// Runs `body`, which writes code that is reached only while the index is within the range.
  void assuming(const Index& index, xir::Interval range, const std::function<void()>& body);

  kir::Value write(const Index& index);
  /// Whether the index is below the bound. Asks for the loop to be cut where that changes.
  kir::Value write_is_below(const Index& index, int64_t bound);
  /// Whether the index moves by single steps along a long fold, and by larger ones with this atom.
  [[nodiscard]] bool is_strided(const Index& index, uint32_t atom) const;
  /// Whether the index jumps far with this atom, and moves by single steps with one outside it.
  [[nodiscard]] bool is_transposed(const Index& index, uint32_t atom) const;

 private:
  enum class Kind : uint8_t { variable, quotient, remainder };
  struct Atom {
    Kind kind = Kind::variable;
    xir::Interval range;
    uint32_t depth = 0;
    kir::Value value{};
    LoopAxis axis;
    Index dividend;  ///< Never negative.
    int64_t divisor = 0;
    int64_t greatest_dividend = 0;
  };

  Index atom_for(Kind kind, const Index& dividend, int64_t divisor);
  [[nodiscard]] Index recombined(Index index) const;
  std::optional<std::pair<Index, Index>> divide_by_factors(const Index& dividend, int64_t divisor);
  kir::Value write_atom(uint32_t atom);
  bool ask_for_split(const Index& dividend, int64_t divisor);

  KernelWriter& out_;
  const Schedule& schedule_;
  std::vector<Atom> atoms_;
  std::vector<std::pair<Index, xir::Interval>> assumptions_;
};

}  // namespace xetal::codegen
