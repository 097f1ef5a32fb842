#pragma once

#include <deque>
#include <vector>

#include "lang/syntax/token.h"

namespace xetal::syntax {

enum class NodeKind : uint8_t {
  // Values. A node without children stands for its `token`.
  number,
  string,
  unit,
  variable,
  argument,  ///< `_l` or `_r`.
  strand,    ///< The items.
  tuple,     ///< The parts.
  exponent,  ///< The base; `token` is the exponent.
  quote,     ///< The function.
  monadic,   ///< Function, argument.
  dyadic,    ///< Function, left, right.

  // Functions
  function,
  symbol,
  applied_argument,  ///< `_l_` or `_r_`.
  repeat,            ///< The function; `token` is the count.
  operand,           ///< The quoted function, and the function that takes it.
  applied,           ///< The `e` of `(e)_`.
  train,             ///< Two or three functions.
  lambda,            ///< The list of named parameters, the list of statements.

  // Statements, targets and parameters
  binding,  ///< Target, value.
  guard,    ///< Condition, result.
  pattern,  ///< The parts.
  wild,
  unused,
  lazy,  ///< The parameter.
  list,
};

struct Node {
  NodeKind kind = NodeKind::list;
  bool grouped = false;  ///< Written in parentheses.
  /// Whether `_l` and `_r` occur in it, outside any inner lambda.
  bool reads_left = false;
  bool reads_right = false;
  /// The height of the tree below. The parser bounds it, so that passes may recurse.
  uint32_t levels = 0;
  Span span;
  Token token;
  std::vector<Node*> children;

  [[nodiscard]] const Node& operator[](size_t index) const { return *children[index]; }
  [[nodiscard]] bool is_function() const { return kind >= NodeKind::function && kind <= NodeKind::lambda; }
};

/// Refers to the text that was parsed.
struct Tree {
  Tree() = default;
  Tree(Tree&&) = default;
  Tree& operator=(Tree&&) = default;

  std::vector<Node*> statements;
  std::deque<Node> nodes;
};

/// Appends the variable and function nodes that a target, a parameter or a list of them binds.
void collect_bound_names(const Node& target, std::vector<const Node*>& names);

/// The names that a file's statements bind at the top level, in order.
std::vector<const Node*> top_level_names(const Tree& tree);

}  // namespace xetal::syntax
