#pragma once

#include <unordered_map>

#include "ir/lower/staged.h"
#include "ir/xir/builder.h"

namespace xetal::lower {

/// A finished region, and the nodes of the parent's graph that feed its inputs after the parameters.
struct ClosedRegion {
  xir::Graph graph;
  std::vector<NodeId> captures;
};

/// A graph that is being built: the outermost one, whose inputs are values of the machine, or a region inside
/// another scope, whose inputs are parameters and whatever it turns out to read from outside.
class Scope {
 public:
  explicit Scope(Scope* parent = nullptr);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

  xir::Builder graph;

  [[nodiscard]] bool is_outermost() const { return parent_ == nullptr; }
  /// Whether a node is one of the outermost scope's, or an input that stands for one.
  [[nodiscard]] bool is_from_outermost(NodeId node) const;
  NodeId parameter(Item item, Shape shape, xir::Interval range = {}, bool range_is_sure = true);

  /// The node here for a number or an array of them, of this scope, an outer one or the machine.
  NodeId node_for(const Staged& staged);
  /// A new input of the outermost scope, about which the graph may assume nothing but its type and shape.
  NodeId variable_input(const Value& value);
  /// The machine's value for an input of the outermost scope.
  [[nodiscard]] const Value& input_value(size_t input) const { return *sources_[input].value(); }

  /// Forgets the nodes from `size` on.
  void roll_back(NodeId size);
  ClosedRegion close(const std::vector<NodeId>& results) const;

 private:
  NodeId bring_in(Ref ref);
  NodeId import(const Value& value);
  NodeId add_input(const Value& value, xir::Interval range);

  Scope* parent_;
  /// For each input: a Value, a Ref of the parent's, or for a parameter a Ref of this scope's.
  std::vector<Staged> sources_;
  std::unordered_map<const Object*, size_t> imported_;
};

}  // namespace xetal::lower
