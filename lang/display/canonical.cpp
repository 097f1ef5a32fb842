// The canonical form: source with every grouping written out.

#include "lang/diagnostics/diagnostic.h"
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

/// Code strings nested deeper than this stay as written, which bounds the recursion.
constexpr int max_code_nesting = 8;

bool is_application(const Node& node) {
  return node.kind == NodeKind::monadic || node.kind == NodeKind::dyadic;
}
bool is_macro_call(const Node& node) { return node.kind == NodeKind::dyadic && node[0].token.is_macro(); }

class Printer {
 public:
  explicit Printer(int nesting) : nesting_(nesting) {}

  std::string run(const syntax::Tree& tree, std::string_view separator) {
    statements(tree.statements, separator);
    return std::move(out_);
  }

 private:
  void statements(std::span<Node* const> nodes, std::string_view separator) {
    for (const Node* statement : nodes) {
      if (statement != nodes.front()) out_ += separator;
      is_macro_call(*statement) ? application(*statement) : print(*statement);
    }
  }

  void joined(std::string_view open, const Node& node, std::string_view separator, std::string_view close) {
    out_ += open;
    for (const Node* child : node.children) {
      if (child != node.children.front()) out_ += separator;
      print(*child);
    }
    out_ += close;
  }

  /// An application brings its own parentheses.
  void grouped(const Node& node) {
    if (is_application(node)) return print(node);
    out_ += '(';
    print(node);
    out_ += ')';
  }

  void application(const Node& node) {
    const auto argument = [&](const Node& side) {
      is_macro_call(node) && side.token.kind == syntax::TokenKind::code_string ? code(side.token)
                                                                               : print(side);
    };
    if (node.kind == NodeKind::dyadic) {
      // Bare, a quote on the left would read as an operand.
      node[1].kind == NodeKind::quote ? grouped(node[1]) : argument(node[1]);
      out_ += ' ';
    }
    print(node[0]);
    out_ += ' ';
    argument(*node.children.back());
  }

  void code(const Token& token) {
    std::string inside;
    const MappedText text(token.string_value(), 0);
    try {
      const bool has_lines = text.str().find('\n') != std::string::npos;
      if (nesting_ < max_code_nesting)
        inside = Printer(nesting_ + 1).run(parse_body(tokenize(text), text), has_lines ? "\n" : "; ");
    } catch (const Failure&) {
      // A macro's text need not parse.
    }
    if (inside.empty() || (!token.has_escapes() && inside.find(token.closing()) != std::string::npos)) {
      out_ += token.text;
      return;
    }
    out_ += token.opening();
    for (const char c : inside) {
      if (token.has_escapes() && (c == '"' || c == '\\')) out_ += '\\';
      out_ += c;
    }
    out_ += token.closing();
  }

  void exponent(const Node& node) {
    const NodeKind base = node[0].kind;
    const bool bare = base == NodeKind::number || base == NodeKind::variable || base == NodeKind::argument ||
                      node.kind == NodeKind::repeat;
    bare ? print(node[0]) : grouped(node[0]);
    out_ += '^' + syntax::spell(*node.token.number());
  }

  void lambda(const Node& node) {
    out_ += "{ ";
    if (!node[0].children.empty()) joined("", node[0], " ", " -> ");
    statements(node[1].children, "; ");
    out_ += " }";
  }

  void leaf(const Token& token) {
    if (token.kind == syntax::TokenKind::number) {
      out_ += syntax::spell(*token.number());
    } else if (token.text.starts_with('"')) {
      out_ += '"' + syntax::escape(token.string_value()) + '"';
    } else {
      // Touching a bracket, the power function would read as an exponent.
      if (token.text == "^" && (out_.ends_with('(') || out_.ends_with('['))) out_ += ' ';
      out_ += token.text;
    }
  }

  void print(const Node& node) {
    switch (node.kind) {
      case NodeKind::monadic:
      case NodeKind::dyadic:
        out_ += '(';
        application(node);
        out_ += ')';
        return;
      case NodeKind::applied:
        grouped(node[0]);
        out_ += '_';
        return;
      case NodeKind::exponent:
      case NodeKind::repeat: return exponent(node);
      case NodeKind::lambda: return lambda(node);
      case NodeKind::strand: return joined("", node, " ", "");
      case NodeKind::tuple:
      case NodeKind::pattern: return joined("(", node, ", ", ")");
      case NodeKind::quote:
      case NodeKind::operand: return joined("'", node, " ", "");
      case NodeKind::lazy: return joined("~", node, "", "");
      case NodeKind::train: return joined("[", node, " ", "]");
      case NodeKind::binding: return joined("", node, " := ", "");
      case NodeKind::guard: return joined("", node, " ? ", "");
      default: return leaf(node.token);
    }
  }

  int nesting_;
  std::string out_;
};

}  // namespace

std::string canonical(const SourceMap& sources, uint32_t file) {
  const MappedText text(sources.text(file), file);
  return Printer(0).run(parse(tokenize(text), text), "\n");
}

}  // namespace xetal::display
