#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace xetal::types {

/// Indexes a Store.
using Type = uint32_t;

enum class Tag : uint8_t {
  // No parts.
  unit,
  boolean,
  integer,
  real,
  character,
  color,
  key,
  scale,
  event,
  error,
  // With parts.
  box,
  outcome,
  function,  ///< Parameter, result.
  tuple,

  variable,
  link,  ///< A variable that has been bound. `resolve` never returns one.
};

/// Every store begins with one type for each tag that has no parts.
constexpr Type base(Tag tag) { return static_cast<Type>(tag); }

/// A set of the classes below. A variable accepts the types that all of its classes admit.
using Classes = uint8_t;
inline constexpr Classes class_num = 1;
inline constexpr Classes class_truthy = 2;
inline constexpr Classes class_eq = 4;
inline constexpr Classes class_ord = 8;
inline constexpr Classes class_match = 16;
inline constexpr Classes class_array = 32;  ///< Anything but a tuple.
inline constexpr Classes class_never = 64;  ///< Anything; marks a result that is never produced.

/// Whether the classes allow a type with this tag, whatever its parts.
bool admits(Classes classes, Tag tag);

/// A variable's level is the number of function definitions around the outermost binding that can see it,
/// so that generalising needs no search of the environment (Rémy's ranks).
using Level = uint32_t;
inline constexpr Level shared_level = 0;     ///< Left over from a finished top-level statement.
inline constexpr Level statement_level = 1;  ///< Belongs to a top-level statement that is still open.
inline constexpr Level generic_level = UINT32_MAX;

struct Scheme {
  Type type = 0;
  std::vector<Type> quantified;
};

/// The innermost pair of types that would not unify.
struct Clash {
  Type expected;
  Type found;
  bool infinite = false;
};

/// Limits one walk over a type. Sharing lets a short program make a type of exponential size.
class WalkBudget {
 public:
  /// Raises `too-complex`, with no place.
  void spend(uint32_t depth);

 private:
  uint32_t steps_ = 0;
};

/// All the types of a program, as a union-find forest that can be rolled back.
class Store {
 public:
  Store();

  Type variable(Classes classes, Level level);
  Type compound(Tag tag, std::span<const Type> parts);
  Type function(Type parameter, Type result);

  /// The type that `type` stands for. The accessors below expect such a type.
  Type resolve(Type type);
  [[nodiscard]] Tag tag(Type type) const { return nodes_[type].tag; }
  [[nodiscard]] bool is_variable(Type type) const { return tag(type) == Tag::variable; }
  [[nodiscard]] Classes classes(Type variable) const { return nodes_[variable].classes; }
  [[nodiscard]] Level level(Type variable) const { return nodes_[variable].level; }
  [[nodiscard]] uint32_t part_count(Type type) const { return nodes_[type].count; }
  Type part(Type type, uint32_t index) { return resolve(parts_[nodes_[type].first + index]); }

  /// What is left of a function when it has all of its arguments, and how many those are.
  Type final_result(Type type);
  uint32_t arrows(Type type);
  /// The distinct variables of a type, from the left.
  std::vector<Type> variables(Type type);

  void set_classes(Type variable, Classes classes) { change(variable).classes = classes; }
  void set_level(Type variable, Level level) { change(variable).level = level; }
  /// Binds a variable to a base type that its classes admit.
  void settle(Type variable, Tag tag) { link(variable, base(tag)); }

  /// After a clash, the parts that came before it stay unified.
  std::optional<Clash> unify(Type expected, Type found);

  /// A copy of the scheme's type. Its fresh variables are the next ids from `size()`, in the scheme's order.
  Type instantiate(const Scheme& scheme, Level level);

  [[nodiscard]] Type size() const { return static_cast<Type>(nodes_.size()); }
  [[nodiscard]] Type committed_size() const { return committed_nodes_; }
  void commit();
  void rollback();

 private:
  struct Node {
    Tag tag;
    Classes classes = 0;
    Level level = 0;
    uint32_t first = 0;  ///< Indexes `parts_`; a link's target; a variable's stand-in during one walk, or 0.
    uint32_t count = 0;
  };

  Type add(Node node);
  Node& change(Type type);
  void link(Type variable, Type target);
  void collect(Type type, std::vector<Type>& found, WalkBudget& budget, uint32_t depth);
  std::optional<Clash> unify(Type expected, Type found, WalkBudget& budget, uint32_t depth);
  void merge(Type expected, Type found);
  std::optional<Clash> bind(Type variable, Type type);
  std::optional<Clash> constrain(Type type, Classes classes);
  Type copy(Type type, WalkBudget& budget, uint32_t depth);

  std::vector<Node> nodes_;
  std::vector<Type> parts_;
  std::vector<std::pair<Type, Node>> trail_;  ///< Former states of committed nodes.
  Type committed_nodes_ = 0;
  size_t committed_parts_ = 0;
};

}  // namespace xetal::types
