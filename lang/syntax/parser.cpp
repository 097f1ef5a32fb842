#include "lang/syntax/parser.h"

#include <memory>
#include <new>

#include "lang/syntax/grammar.h"
#include "lang/syntax/tree_builder.h"

// The interface that Lemon gives grammar.y.
// NOLINTBEGIN(readability-identifier-naming)
void* xetal_grammarAlloc(void* (*allocate)(size_t), xetal::syntax::TreeBuilder* build);
void xetal_grammar(void* parser, int terminal, const xetal::syntax::Token* token);
void xetal_grammarFree(void* parser, void (*release)(void*));
// NOLINTEND(readability-identifier-naming)

namespace xetal::syntax {
namespace {

Tree parse_as(Context context, std::span<const Token> tokens, const MappedText& text) {
  Tree tree;
  TokenFilter filter(tokens, text, context);
  TreeBuilder builder(text, filter, tree);
  const auto release = [](void* parser) { xetal_grammarFree(parser, operator delete); };
  const std::unique_ptr<void, decltype(release)> parser(xetal_grammarAlloc(operator new, &builder), release);

  int terminal = context == Context::file ? TERMINAL_START_FILE : TERMINAL_START_BODY;
  xetal_grammar(parser.get(), terminal, nullptr);
  while (terminal != 0) {
    terminal = filter.advance();
    xetal_grammar(parser.get(), terminal, filter.current());
  }
  return tree;
}

}  // namespace

Tree parse(std::span<const Token> tokens, const MappedText& text) {
  return parse_as(Context::file, tokens, text);
}

Tree parse_body(std::span<const Token> tokens, const MappedText& text) {
  return parse_as(Context::body, tokens, text);
}

}  // namespace xetal::syntax
