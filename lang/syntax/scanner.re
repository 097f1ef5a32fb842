// The spelling of tokens. The rules about what may touch what are in lexer.cpp.

#include "lang/syntax/scanner.h"

namespace xetal::syntax {
namespace {

TokenKind match(const unsigned char*& cursor, const unsigned char* limit) {
  using enum TokenKind;
  const unsigned char* marker = cursor;
  [[maybe_unused]] const unsigned char* context = cursor;
  /*!re2c
    re2c:define:YYCTYPE = "unsigned char";
    re2c:define:YYCURSOR = cursor;
    re2c:define:YYMARKER = marker;
    re2c:define:YYCTXMARKER = context;
    re2c:define:YYLIMIT = limit;
    re2c:yyfill:enable = 0;
    re2c:eof = 0;

    letter     = [A-Za-z];
    digit      = [0-9];
    alnum      = letter | digit;
    word       = letter alnum*;
    prefix     = word ":";
    mark       = [|\-/\\+*<>~!?%$&];
    underlined = word? letter "_" alnum* mark? ("_" digit+)?;
    numeral    = "-"? digit+ ("." digit+)? ([eE] "-"? digit+)?;

    [ \t\r]+                    { return blank; }
    "\n"                        { return newline; }
    "#" [^\n]*                  { return comment; }

    ("r" "#"*)? ["]             { return string; }
    "c" "#"* ["]                { return code_string; }
    numeral                     { return number; }
    "^" numeral                 { return exponent; }

    prefix? word "!"?           { return variable; }
    "[]" word                   { return variable; }
    word / ":="                 { return variable; }
    (prefix | "[]")? underlined { return function; }
    prefix                      { return error; }

    "_"                         { return wild; }
    "_u"                        { return unused; }
    "_" [lr]                    { return argument; }
    "_" [lr] "_"                { return applied_argument; }
    "_" (alnum | [_@])+         { return error; }

    [+\-*/^=<>&|] | [!<>] "="   { return symbol; }
    ":="                        { return assign; }
    "->"                        { return arrow; }
    "|>"                        { return pipe; }
    "$"                         { return label; }
    "@"                         { return unit; }
    "'"                         { return quote; }
    "~"                         { return lazy; }
    "?"                         { return guard; }
    ","                         { return comma; }
    ";"                         { return semicolon; }
    "("                         { return open_paren; }
    ")"                         { return close_paren; }
    "{"                         { return open_brace; }
    "}"                         { return close_brace; }
    "["                         { return open_bracket; }
    "]"                         { return close_bracket; }

    *                           { return error; }
    $                           { return error; }
  */
}

}  // namespace

Token scan(const std::string& text, size_t offset) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(text.c_str());
  const unsigned char* cursor = bytes + offset;
  const TokenKind kind = match(cursor, bytes + text.size());
  return {kind, static_cast<uint32_t>(offset), {text.data() + offset, static_cast<size_t>(cursor - bytes) - offset}};
}

}  // namespace xetal::syntax
