#pragma once

#include "codegen/emitter/accumulator.h"
#include "codegen/emitter/loops.h"

/// Folds as loops inside one item's code.
namespace xetal::codegen {

kir::Value write_reduce(Emitter& emitter, Frame& frame, NodeId reduce, const Position& position);
/// One item of a scan, as a fold of its own prefix.
kir::Value write_scan_item(Emitter& emitter, Frame& frame, const xir::Node& scan, const Position& position);

/// The operand's position for one of the fold's results and a place along its axis.
Position along_axis(const xir::Node& fold, Position position, Index along);

/// The states of several accumulators, as one list of values.
class Accumulators {
 public:
  Accumulators(Emitter& emitter, Frame& frame, std::span<const xir::Node* const> folds);

  std::vector<xir::Item> items;
  [[nodiscard]] std::vector<kir::Value> empty() const;
  [[nodiscard]] std::vector<kir::Value> add(std::span<const kir::Value> state,
                                            const Position& position) const;
  [[nodiscard]] std::vector<kir::Value> merge(std::span<const kir::Value> a,
                                              std::span<const kir::Value> b) const;
  /// One value for each fold.
  [[nodiscard]] std::vector<kir::Value> results(std::span<const kir::Value> state) const;

 private:
  using Part = std::function<Accumulator::State(const Accumulator&, size_t first, size_t count)>;
  [[nodiscard]] std::vector<kir::Value> each(const Part& part) const;

  std::vector<Accumulator> accumulators_;
};

/// Mutable values that a loop carries together.
class Variables {
 public:
  Variables(kir::Builder& out, std::span<const kir::Value> first);
  [[nodiscard]] std::vector<kir::Value> get() const;
  void set(std::span<const kir::Value> values) const;

 private:
  kir::Builder& out_;
  std::vector<kir::Value> variables_;
};

/// The state after the items of one result, or of one block of the outermost level of their loop, taken in
/// vectors. The folds have one axis and operand shape, and the first names the loop's hints.
std::vector<kir::Value> accumulate_in_vectors(Emitter& emitter, Frame& frame,
                                              std::span<const xir::Node* const> folds,
                                              const Position& position, std::optional<Bounds> block);

}  // namespace xetal::codegen
