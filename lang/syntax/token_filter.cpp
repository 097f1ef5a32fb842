#include "lang/syntax/token_filter.h"

#include <fmt/core.h>

#include "lang/diagnostics/diagnostic.h"
#include "lang/syntax/grammar.h"

namespace xetal::syntax {
namespace {

constexpr size_t max_brackets = 64;

constexpr int terminals[] = {
#define XETAL_TOKEN(kind, name, terminal) TERMINAL_##terminal,
#include "lang/syntax/tokens.def"
#undef XETAL_TOKEN
};

bool may_be_in_parameters(TokenKind kind) {
  using enum TokenKind;
  return kind == variable || kind == function || kind == number || kind == unit || kind == lazy ||
         kind == wild || kind == unused || kind == comma || kind == open_paren || kind == close_paren;
}

std::string why_unexpected(const Token& token) {
  switch (token.kind) {
    case TokenKind::assign: return "`:=` must follow one name or pattern at the start of a statement";
    case TokenKind::arrow: return "`->` must follow a lambda's parameters, which stand on one line";
    case TokenKind::lazy: return "`~` belongs in a lambda's parameters";
    case TokenKind::guard: return "a guard is a whole statement of a lambda, with one `?`";
    case TokenKind::semicolon: return "`;` separates statements, so it cannot stand in `( )` or `[ ]`";
    case TokenKind::apply: return "a tuple cannot be applied";
    case TokenKind::pipe:
    case TokenKind::label:
      return fmt::format("`{}` means something only in the text given to a macro", token.text);
    default:
      return fmt::format("`{}` {}", token.text, token.is_closer() ? "closes nothing" : "cannot stand here");
  }
}

}  // namespace

TokenFilter::TokenFilter(std::span<const Token> tokens, const MappedText& text, Context outermost)
    : tokens_(tokens),
      text_(text),
      partners_(match_brackets(tokens)),
      open_{{nullptr, outermost}},
      context_(outermost) {}

bool TokenFilter::is(size_t index, TokenKind kind) const {
  return index < tokens_.size() && tokens_[index].kind == kind;
}

bool TokenFilter::at_statement_start() const {
  return !previous_ || previous_->is_separator() || previous_->kind == TokenKind::open_brace ||
         previous_->kind == TokenKind::arrow;
}

int TokenFilter::advance() {
  context_ = open_.back().context;
  const bool holds_statements = context_ == Context::file || context_ == Context::body;
  while (!holds_statements && is(next_, TokenKind::newline)) ++next_;

  previous_ = current_;
  current_ = next_ < tokens_.size() ? &tokens_[next_++] : nullptr;
  if (!current_) {
    const Token* opener = open_.back().opener;
    if (opener)
      fail("unclosed", fmt::format("this `{}` is never closed", opener->text), span_of(*opener, text_));
    return 0;
  }

  if (current_->kind == TokenKind::open_paren) return open_paren();
  if (current_->kind == TokenKind::open_brace) return open_brace();
  if (current_->kind == TokenKind::open_bracket) return open(Context::train, TERMINAL_OPEN_BRACKET);
  if (current_->is_closer() && open_.size() > 1) open_.pop_back();
  if (current_->kind == TokenKind::arrow && context_ == Context::parameters)
    open_.back().context = Context::body;
  return terminals[static_cast<size_t>(current_->kind)];
}

int TokenFilter::open(Context context, int terminal) {
  if (open_.size() > max_brackets) {
    fail("too-deep", fmt::format("more than {} brackets are open here", max_brackets),
         span_of(*current_, text_));
  }
  open_.push_back({current_, context});
  return terminal;
}

int TokenFilter::open_brace() {
  size_t ahead = next_;
  while (is(ahead, TokenKind::newline)) ++ahead;
  while (ahead < tokens_.size() && may_be_in_parameters(tokens_[ahead].kind)) ++ahead;
  return is(ahead, TokenKind::arrow) ? open(Context::parameters, TERMINAL_OPEN_PARAMETERS)
                                     : open(Context::body, TERMINAL_OPEN_BRACE);
}

int TokenFilter::open_paren() {
  const size_t closer = partners_[next_ - 1];
  const bool is_target = at_statement_start() && closer != unmatched && is(closer + 1, TokenKind::assign);
  return is_target || context_ == Context::parameters || context_ == Context::pattern
             ? open(Context::pattern, TERMINAL_OPEN_PATTERN)
             : open(Context::parentheses, TERMINAL_OPEN_PAREN);
}

void TokenFilter::reject() const {
  const auto after = [&](TokenKind kind) { return previous_ && previous_->kind == kind; };
  const bool ends = !current_ || current_->is_separator() || current_->is_closer();
  if (ends && after(TokenKind::assign)) {
    fail("missing-value", "a value must follow `:=`", span_of(*previous_, text_));
  }
  const Token& token = current_ ? *current_ : *previous_;
  const Span span = span_of(token, text_);
  if (ends && after(TokenKind::guard)) fail("missing-value", "a result must follow the `?` of a guard", span);
  if (context_ == Context::parentheses && token.kind == TokenKind::close_paren) {
    if (after(TokenKind::comma)) {
      fail("empty-tuple-part", "a part of the tuple must follow this comma", span_of(*previous_, text_));
    }
    fail("missing-value", "the parentheses are empty; the unit value is written `@`", span);
  }
  if (token.kind == TokenKind::guard && context_ == Context::body && at_statement_start()) {
    fail("missing-value", "a condition must come before the `?` of a guard", span);
  }
  reject_token(token);
}

void TokenFilter::reject_token(const Token& token) const {
  const Span span = span_of(token, text_);
  if (context_ == Context::pattern) {
    fail("bad-pattern", "a pattern holds names, `_` and patterns, with commas between them", span);
  }
  if (token.kind == TokenKind::comma) {
    if (context_ != Context::parentheses)
      fail("comma-outside-tuple", "a tuple needs parentheses: `(a, b)`", span);
    fail("empty-tuple-part", "a part of the tuple must come before this comma", span);
  }
  if (context_ == Context::parameters) {
    fail("bad-lambda", "a parameter is expected: a name, `@`, `_u` or a pattern", span);
  }
  if (token.kind == TokenKind::guard && context_ == Context::file) {
    fail("guard-outside-lambda", "a guard returns from a lambda, and there is none here", span);
  }
  if (previous_ && previous_->kind == TokenKind::quote) {
    fail("bad-quote", "only a function can be quoted", join(span_of(*previous_, text_), span));
  }
  const auto index = static_cast<size_t>(&token - tokens_.data());
  if (token.is_closer() && partners_[index] != unmatched) {
    const Token& opener = tokens_[partners_[index]];
    throw Failure({.code = "unexpected-token",
                   .message = fmt::format("`{}` cannot close `{}`", token.text, opener.text),
                   .span = span,
                   .labels = {{span_of(opener, text_), "opened here"}}});
  }
  fail("unexpected-token", why_unexpected(token), span);
}

}  // namespace xetal::syntax
