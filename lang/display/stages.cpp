// What the lexer, the parser and lowering make of a text.

#include <fmt/core.h>

#include <algorithm>

#include "lang/core/lower.h"
#include "lang/core/print.h"
#include "lang/diagnostics/source_map.h"
#include "lang/display/views.h"
#include "lang/syntax/lexer.h"
#include "lang/syntax/parser.h"

namespace xetal::display {
namespace {

using syntax::MappedText;
using syntax::Node;
using syntax::NodeKind;
using syntax::Token;
using syntax::TokenKind;

constexpr std::string_view token_names[] = {
#define XETAL_TOKEN(kind, name, terminal) name,
#include "lang/syntax/tokens.def"
#undef XETAL_TOKEN
};

/// A literal by its value, anything else as written.
std::string atom(const Token& token) {
  if (token.kind == TokenKind::number || token.kind == TokenKind::exponent)
    return syntax::spell(*token.number());
  return token.is_string() ? '"' + syntax::escape(token.string_value()) + '"' : std::string(token.text);
}

/// Whether tokens of this kind differ from one another.
bool has_value(const Token& token) {
  using enum TokenKind;
  return token.is_name() || token.is_string() || token.kind == symbol || token.kind == number ||
         token.kind == exponent || token.kind == argument || token.kind == applied_argument;
}

/// Empty for an application, which starts with its function, and for what has no children.
std::string_view head(NodeKind kind) {
  switch (kind) {
    case NodeKind::strand: return "strand";
    case NodeKind::tuple: return "tuple";
    case NodeKind::exponent: return "pow";
    case NodeKind::quote: return "quote";
    case NodeKind::repeat: return "power";
    case NodeKind::operand: return "operand";
    case NodeKind::applied: return "apply";
    case NodeKind::train: return "train";
    case NodeKind::binding: return ":=";
    case NodeKind::guard: return "?";
    case NodeKind::pattern: return "tuple";
    default: return "";
  }
}

void append(std::string& out, const Node& node);

void append_children(std::string& out, const Node& node) {
  for (const Node* child : node.children) append(out.back() == '(' ? out : out += ' ', *child);
}

void append(std::string& out, const Node& node) {
  if (node.children.empty()) {
    out += atom(node.token);
  } else if (node.kind == NodeKind::lazy) {
    append(out += '~', node[0]);
  } else if (node.kind == NodeKind::lambda) {
    out += node.reads_left ? "(lambda (_l _r" : node.reads_right ? "(lambda (_r" : "(lambda (";
    append_children(out, node[0]);
    append_children(out += ')', node[1]);
    out += ')';
  } else {
    append_children((out += '(') += head(node.kind), node);
    if (node.token.kind == TokenKind::exponent) out += ' ' + atom(node.token);
    out += ')';
  }
}

}  // namespace

std::string tokens(const SourceMap& sources, uint32_t file) {
  const MappedText text(sources.text(file), file);
  std::string out;
  for (const Token& token : tokenize(text)) {
    out += fmt::format("{}{}..{} {}", out.empty() ? "" : "\n", token.begin, token.end(),
                       token_names[static_cast<size_t>(token.kind)]);
    if (has_value(token)) out += '(' + atom(token) + ')';
  }
  return out;
}

std::string tree(const SourceMap& sources, uint32_t file) {
  const MappedText text(sources.text(file), file);
  const syntax::Tree parsed = parse(tokenize(text), text);
  std::string out;
  for (const Node* statement : parsed.statements) append(out.empty() ? out : out += '\n', *statement);
  return out;
}

std::string core(const SourceMap& sources, uint32_t file) {
  const MappedText text(sources.text(file), file);
  const std::vector<Token> lexed = tokenize(text);
  const syntax::Tree parsed = parse(lexed, text);
  core::SourceUnit unit{.tree = parsed};
  if (sources.name(file).ends_with(".xtlm")) {
    unit.kind = core::FileKind::macro_library;
  } else if (std::any_of(lexed.begin(), lexed.end(),
                         [](const Token& token) { return token.prefix() == "l"; })) {
    unit.kind = core::FileKind::library;
  }
  core::Bindings bindings;
  core::Environment environment{.bindings = bindings};
  core::Program program;
  lower(unit, environment, program);
  return print(program, bindings);
}

}  // namespace xetal::display
