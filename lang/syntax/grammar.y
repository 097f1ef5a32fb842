// The grammar, over the terminals that token_filter.cpp makes.
//
// It is looser than the language: an expression is any list of items, which TreeBuilder folds into
// applications. That way a wrong shape gets an error of its own instead of "unexpected token".

%include {
#include "lang/syntax/tree_builder.h"

using xetal::syntax::Node;
using xetal::syntax::NodeKind;
using xetal::syntax::Token;
}

%name xetal_grammar
%token_prefix TERMINAL_
%token_type { const Token* }
%default_type { Node* }
%extra_context { xetal::syntax::TreeBuilder* build }
%syntax_error { build->reject_terminal(); }

// Lists are left-recursive and brackets nest at most 64 deep, each holding under 8 entries.
%stack_size 600

%token FOREIGN.

start ::= START_FILE file(L).                               { build->finish(L); }
start ::= START_BODY body(L).                               { build->finish(L); }

// Statements

file(L) ::= statement(S).                                   { L = build->list(S); }
file(L) ::= file(L) SEPARATOR statement(S).                 { build->append(L, S); }

body(L) ::= guarded(S).                                     { L = build->list(S); }
body(L) ::= body(L) SEPARATOR guarded(S).                   { build->append(L, S); }

guarded(S) ::= statement(S).
guarded(S) ::= expression(C) GUARD expression(R).           { S = build->pair(NodeKind::guard, C, R); }

statement(S) ::= .                                          { S = nullptr; }
statement(S) ::= expression(S).
statement(S) ::= target(T) ASSIGN expression(E).            { S = build->pair(NodeKind::binding, T, E); }

// Targets and parameters

name(N) ::= VARIABLE(T).                                    { N = build->leaf(NodeKind::variable, T); }
name(N) ::= FUNCTION(T).                                    { N = build->leaf(NodeKind::function, T); }

target(N) ::= name(N).
target(N) ::= WILD(T).                                      { N = build->leaf(NodeKind::wild, T); }
target(N) ::= OPEN_PATTERN(O) parts(L) CLOSE_PAREN(C).      { N = build->pattern(O, L, C); }

parts(L) ::= target(P).                                     { L = build->list(P); }
parts(L) ::= parts(L) COMMA target(P).                      { build->append(L, P); }

parameters(L) ::= parameter(P).                             { L = build->list(P); }
parameters(L) ::= parameters(L) parameter(P).               { build->append(L, P); }

parameter(P) ::= target(P).
parameter(P) ::= unused(P).
parameter(P) ::= UNIT(T).                                   { P = build->leaf(NodeKind::unit, T); }
parameter(P) ::= LAZY(T) name(N).                           { P = build->prefixed(NodeKind::lazy, T, N); }
parameter(P) ::= LAZY(T) unused(N).                         { P = build->prefixed(NodeKind::lazy, T, N); }

unused(N) ::= UNUSED(T).                                    { N = build->leaf(NodeKind::unused, T); }

// Expressions

expression(E) ::= items(L).                                 { E = build->expression(L); }

items(L) ::= item(I).                                       { L = build->list(I); }
items(L) ::= items(L) item(I).                              { build->append_item(L, I); }

item(I) ::= base(I).
item(I) ::= base(B) EXPONENT(T).                            { I = build->raised(B, T); }
item(I) ::= STRING(T).                                      { I = build->leaf(NodeKind::string, T); }
item(I) ::= UNIT(T).                                        { I = build->leaf(NodeKind::unit, T); }
item(I) ::= APPLIED_ARGUMENT(T).                            { I = build->leaf(NodeKind::applied_argument, T); }
item(I) ::= group(G) APPLY(T).                              { I = build->applied(G, T); }
item(I) ::= quotable(I).
item(I) ::= QUOTE(T) quotable(F).                           { I = build->prefixed(NodeKind::quote, T, F); }
item    ::= QUOTE(Q) VARIABLE(T).                           { build->reject_quoted_variable(Q, T); }
item    ::= WILD(T).                                        { build->reject_placeholder(T); }
item    ::= UNUSED(T).                                      { build->reject_placeholder(T); }

base(B) ::= NUMBER(T).                                      { B = build->leaf(NodeKind::number, T); }
base(B) ::= VARIABLE(T).                                    { B = build->leaf(NodeKind::variable, T); }
base(B) ::= ARGUMENT(T).                                    { B = build->leaf(NodeKind::argument, T); }
base(B) ::= group(B).
base(B) ::= OPEN_PAREN(O) tuple_parts(L) CLOSE_PAREN(C).    { B = build->tuple(O, L, C); }

group(G) ::= OPEN_PAREN(O) expression(E) CLOSE_PAREN(C).    { G = build->group(O, E, C); }

tuple_parts(L) ::= expression(A) COMMA expression(B).       { L = build->list(A); build->append(L, B); }
tuple_parts(L) ::= tuple_parts(L) COMMA expression(E).      { build->append(L, E); }

quotable(F) ::= FUNCTION(T).                                { F = build->leaf(NodeKind::function, T); }
quotable(F) ::= FUNCTION(T) EXPONENT(N).                    { F = build->repeat(T, N); }
quotable(F) ::= SYMBOL(T).                                  { F = build->leaf(NodeKind::symbol, T); }
quotable(F) ::= OPEN_BRACKET(O) CLOSE_BRACKET(C).           { F = build->train(O, build->list(nullptr), C); }
quotable(F) ::= OPEN_BRACKET(O) items(L) CLOSE_BRACKET(C).  { F = build->train(O, L, C); }
quotable(F) ::= OPEN_BRACE(O) body(B) CLOSE_BRACE(C).       { F = build->lambda(O, build->list(nullptr), B, C); }
quotable(F) ::= OPEN_PARAMETERS(O) parameters(P) ARROW body(B) CLOSE_BRACE(C).
                                                            { F = build->lambda(O, P, B, C); }
