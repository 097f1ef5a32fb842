#include "lang/syntax/tree_builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "lang/diagnostics/diagnostic.h"

namespace xetal::syntax {
namespace {

constexpr uint32_t max_levels = 256;

void check_levels(const Node& node) {
  if (node.levels <= max_levels) return;
  fail("too-deep", fmt::format("this nests more than {} levels deep; give a part of it a name", max_levels),
       node.span);
}

/// `number` or `string` for what can join a strand of those; else `list`.
NodeKind literal_kind(const Node& node) {
  if (node.grouped) return NodeKind::list;
  if (node.kind == NodeKind::strand || node.kind == NodeKind::exponent) return literal_kind(node[0]);
  return node.kind == NodeKind::number || node.kind == NodeKind::string ? node.kind : NodeKind::list;
}

void check_names_differ(const Node& binder, const char* code) {
  std::vector<const Node*> names;
  collect_bound_names(binder, names);
  std::unordered_set<std::string_view> seen;
  for (const Node* name : names) {
    if (seen.insert(name->token.text).second) continue;
    fail(code, fmt::format("`{}` is named twice", name->token.text), name->span);
  }
}

void check_parameters(const Node& parameters) {
  for (const Node* parameter : parameters.children) {
    if (parameter->kind != NodeKind::wild) continue;
    fail("bad-pattern", "`_` skips a part of a pattern; a parameter that goes unread is `_u`",
         parameter->span);
  }
  std::vector<const Node*> names;
  collect_bound_names(parameters, names);
  for (const Node* name : names) {
    if (name->token.is_lexical() && name->token.axes().empty()) continue;
    fail("bad-lambda", "a parameter is a plain name, with no prefix or subscript", name->span);
  }
  check_names_differ(parameters, "bad-lambda");
}

[[noreturn]] void reject_adjacent(const Node& value, const Node& right) {
  Diagnostic error{.code = "adjacent-values",
                   .message = "no function stands between this value and the next",
                   .span = value.span};
  const Node& next = right.kind == NodeKind::dyadic ? right[1] : right;
  if (next.kind == NodeKind::number && next.token.text.starts_with('-')) {
    error.hints = {"to subtract, put a space after the `-`"};
  } else if (value.kind == NodeKind::variable) {
    error.hints = {"only literals form a strand, and a function's name has an underline, as in `n_eg`"};
  }
  throw Failure(std::move(error));
}

}  // namespace

Node* TreeBuilder::make(NodeKind kind, Span span, std::vector<Node*> children, uint32_t levels) {
  Node& node = tree_.nodes.emplace_back(Node{.kind = kind, .span = span, .children = std::move(children)});
  for (const Node* child : node.children) {
    node.levels = std::max(node.levels, child->levels + levels);
    if (child->kind == NodeKind::lambda) continue;
    node.reads_left |= child->reads_left;
    node.reads_right |= child->reads_right;
  }
  check_levels(node);
  return &node;
}

Node* TreeBuilder::list(Node* first) {
  Node* made = make(NodeKind::list, {}, {});
  append(made, first);
  return made;
}

void TreeBuilder::append(Node* list, Node* item) {
  if (item) list->children.push_back(item);
}

void TreeBuilder::append_item(Node* list, Node* item) {
  Node*& last = list->children.back();
  const NodeKind kind = literal_kind(*item);
  if (kind == NodeKind::list || kind != literal_kind(*last)) return append(list, item);
  if (last->kind != NodeKind::strand) last = make(NodeKind::strand, last->span, {last}, 0);
  last->children.push_back(item);
  last->span = join(last->span, item->span);
}

Node* TreeBuilder::leaf(NodeKind kind, const Token* token) {
  Node* node = make(kind, span(token), {});
  node->token = *token;
  if (kind == NodeKind::argument || kind == NodeKind::applied_argument) {
    (token->text[1] == 'l' ? node->reads_left : node->reads_right) = true;
  }
  return node;
}

Node* TreeBuilder::pair(NodeKind kind, Node* first, Node* second) {
  const bool is_statement = kind == NodeKind::binding || kind == NodeKind::guard;
  return make(kind, join(first->span, second->span), {first, second}, is_statement ? 0 : 1);
}

Node* TreeBuilder::prefixed(NodeKind kind, const Token* token, Node* child) {
  return make(kind, join(span(token), child->span), {child}, 0);
}

Node* TreeBuilder::raised(Node* base, const Token* exponent) {
  if (base->is_function()) {
    fail("bad-exponent", "a repeat count goes on a function's name; use `p_ower` for any other function",
         span(exponent));
  }
  if (base->kind == NodeKind::tuple && !base->grouped) {
    fail("bad-exponent", "a tuple cannot take an exponent", span(exponent));
  }
  Node* node = make(NodeKind::exponent, join(base->span, span(exponent)), {base}, 0);
  node->token = *exponent;
  return node;
}

Node* TreeBuilder::repeat(const Token* name, const Token* count) {
  Node* node = make(NodeKind::repeat, span(name, count), {leaf(NodeKind::function, name)}, 0);
  node->token = *count;
  return node;
}

Node* TreeBuilder::applied(Node* group, const Token* underline) {
  return make(NodeKind::applied, join(group->span, span(underline)), {group}, 0);
}

std::vector<Node*> TreeBuilder::attach_operands(const Node& items) {
  std::vector<Node*> attached;
  for (auto it = items.children.rbegin(); it != items.children.rend(); ++it) {
    Node* item = *it;
    if (item->kind == NodeKind::quote && !item->grouped && !attached.empty() &&
        attached.back()->is_function()) {
      attached.back() = make(NodeKind::operand, join(item->span, attached.back()->span),
                             {item->children[0], attached.back()});
    } else {
      attached.push_back(item);
    }
  }
  return attached;
}

Node* TreeBuilder::expression(Node* items) {
  if (items->children.size() == 1) return items->children[0];
  const std::vector<Node*> leftwards = attach_operands(*items);
  Node* result = leftwards[0];
  if (leftwards.size() > 1 && result->is_function()) {
    throw Failure({.code = "missing-argument",
                   .message = "this function has no argument on its right",
                   .span = result->span,
                   .hints = {"to pass the function itself, quote it, as in `'n_eg`"}});
  }
  for (size_t i = 1; i < leftwards.size(); ++i) {
    Node* function = leftwards[i];
    if (!function->is_function()) reject_adjacent(*function, *result);
    if (i + 1 < leftwards.size() && !leftwards[i + 1]->is_function()) {
      Node* left = leftwards[++i];
      result = make(NodeKind::dyadic, join(join(left->span, function->span), result->span),
                    {function, left, result});
    } else if (function->kind != NodeKind::symbol) {
      result = pair(NodeKind::monadic, function, result);
    } else {
      Diagnostic error{.code = "symbol-needs-left",
                       .message = fmt::format("`{}` needs a value on its left too", function->token.text),
                       .span = function->span};
      if (function->token.text == "-") error.hints = {"`n_eg` negates"};
      throw Failure(std::move(error));
    }
  }
  return result;
}

Node* TreeBuilder::group(const Token* open, Node* inside, const Token* close) {
  inside->grouped = true;
  if (inside->kind != NodeKind::monadic && inside->kind != NodeKind::dyadic) inside->span = span(open, close);
  return inside;
}

Node* TreeBuilder::tuple(const Token* open, Node* parts, const Token* close) {
  return make(NodeKind::tuple, span(open, close), std::move(parts->children), 0);
}

Node* TreeBuilder::pattern(const Token* open, Node* parts, const Token* close) {
  Node* node = make(NodeKind::pattern, span(open, close), std::move(parts->children), 0);
  if (node->children.size() < 2) fail("bad-pattern", "a pattern has two parts or more", node->span);
  check_names_differ(*node, "bad-pattern");
  return node;
}

Node* TreeBuilder::train(const Token* open, Node* items, const Token* close) {
  const std::vector<Node*> leftwards = attach_operands(*items);
  for (auto it = leftwards.rbegin(); it != leftwards.rend(); ++it) {
    if (!(*it)->is_function())
      fail("bad-train", "this is a value, and a train holds only functions", (*it)->span);
  }
  if (leftwards.size() < 2) fail("bad-train", "a train holds two functions or more", span(open, close));

  Node* result = leftwards[0];
  for (size_t i = 1; i < leftwards.size(); i += 2) {
    std::vector<Node*> functions{leftwards[i], result};
    if (i + 1 < leftwards.size()) functions.insert(functions.begin(), leftwards[i + 1]);
    const Span covered = join(functions[0]->span, result->span);
    result = make(NodeKind::train, covered, std::move(functions));
  }
  result->span = span(open, close);
  return result;
}

Node* TreeBuilder::lambda(const Token* open, Node* parameters, Node* body, const Token* close) {
  const Span whole = span(open, close);
  check_parameters(*parameters);
  if (body->children.empty()) fail("bad-lambda", "this lambda has no body", whole);

  Node* node = make(NodeKind::lambda, whole,
                    {parameters, make(NodeKind::list, whole, std::move(body->children), 0)}, 0);
  uint32_t position = 0;
  for (const Node* statement : (*node)[1].children)
    node->levels = std::max(node->levels, ++position + statement->levels);
  check_levels(*node);

  if (!parameters->children.empty()) {
    if (node->reads_left || node->reads_right) {
      fail("bad-lambda", "a lambda with named parameters cannot use `_l` or `_r`", whole);
    }
  } else if (!node->reads_right) {
    fail("bad-lambda",
         node->reads_left ? "a lambda that uses `_l` must use `_r` too"
                          : "this lambda takes no argument: use `_r` in it, or start it with `@ ->`",
         whole);
  }
  return node;
}

void TreeBuilder::reject_quoted_variable(const Token* quote, const Token* name) const {
  fail("bad-quote", fmt::format("`{}` is a variable, and needs no quote to be a value", name->text),
       span(quote, name));
}

void TreeBuilder::reject_placeholder(const Token* token) const {
  fail("bad-lambda-arg", fmt::format("`{}` throws a value away, so it cannot be read", token->text),
       span(token));
}

}  // namespace xetal::syntax
