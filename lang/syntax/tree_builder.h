#pragma once

#include "lang/syntax/token_filter.h"
#include "lang/syntax/tree.h"

namespace xetal::syntax {

/// The actions of the grammar. Each makes a node, or raises the error of a shape that the language refuses.
class TreeBuilder {
 public:
  TreeBuilder(const MappedText& text, const TokenFilter& filter, Tree& tree)
      : text_(text), filter_(filter), tree_(tree) {}

  /// Null stands for an empty statement, and is left out.
  Node* list(Node* first);
  void append(Node* list, Node* item);
  /// Also joins neighbouring literals into a strand.
  void append_item(Node* list, Node* item);
  void finish(Node* statements) { tree_.statements = std::move(statements->children); }

  Node* leaf(NodeKind kind, const Token* token);
  Node* pair(NodeKind kind, Node* first, Node* second);
  Node* prefixed(NodeKind kind, const Token* token, Node* child);
  Node* raised(Node* base, const Token* exponent);
  Node* repeat(const Token* name, const Token* count);
  Node* applied(Node* group, const Token* underline);
  Node* expression(Node* items);

  Node* group(const Token* open, Node* inside, const Token* close);
  Node* tuple(const Token* open, Node* parts, const Token* close);
  Node* pattern(const Token* open, Node* parts, const Token* close);
  Node* train(const Token* open, Node* items, const Token* close);
  Node* lambda(const Token* open, Node* parameters, Node* body, const Token* close);

  [[noreturn]] void reject_terminal() const { filter_.reject(); }
  [[noreturn]] void reject_quoted_variable(const Token* quote, const Token* name) const;
  [[noreturn]] void reject_placeholder(const Token* token) const;

 private:
  [[nodiscard]] Span span(const Token* token) const { return span_of(*token, text_); }
  [[nodiscard]] Span span(const Token* open, const Token* close) const {
    return join(span(open), span(close));
  }
  /// `levels` is how many the node adds to its tallest child.
  Node* make(NodeKind kind, Span span, std::vector<Node*> children, uint32_t levels = 1);
  /// The items from right to left, with each quoted function joined to the function that follows it.
  std::vector<Node*> attach_operands(const Node& items);

  const MappedText& text_;
  const TokenFilter& filter_;
  Tree& tree_;
};

}  // namespace xetal::syntax
