// What programs cannot show: round trips over seeded random text, sizes, raw bytes, and a session's names.

#include <gtest/gtest.h>

#include <random>

#include "lang/diagnostics/render.h"
#include "lang/diagnostics/source_map.h"
#include "lang/display/highlight.h"
#include "lang/display/views.h"
#include "lang/macros/loader.h"
#include "lang/syntax/entries.h"
#include "lang/syntax/token.h"

namespace xetal {
namespace {

template <typename Action>
std::string error_code(Action action) {
  try {
    action();
    return "";
  } catch (const Failure& failure) {
    return failure.diagnostic.code;
  }
}

template <typename View>
std::string show(View view, const std::string& text) {
  SourceMap sources;
  return view(sources, sources.add("-e", text));
}

template <typename View>
std::string error_of(View view, const std::string& text) {
  return error_code([&] { show(view, text); });
}

std::string repeated(const std::string& text, int count) {
  std::string out;
  for (int i = 0; i < count; ++i) out += text;
  return out;
}

class RandomSource {
 public:
  explicit RandomSource(unsigned seed) : random_(seed) {}

  /// Fragments thrown together, most of which neither lex nor parse.
  std::string soup() {
    std::string text;
    for (size_t n = below(9); n > 0; --n) {
      text += pick({"k",  "n!",  "u:g_",  "q:v",        "r_/_12", "s_\\", "[]A",  "[]U_CS", "r",  "c",
                    "-",  "*",   "/",     "^",          "^2",     "^-.5", "^1e2", "!=",     "<=", "&",
                    "|",  "|>",  "$k",    ":=",         "->",     ";",    ",",    "?",      "'",  "~k",
                    "@",  "_",   "_l",    "_r_",        "_u",     "(",    ")",    ")_",     "{",  "}",
                    "[",  "]",   "-3",    "2.5",        "\n",     "\t",   "\r",   "#",      "##", "### ",
                    "#│", "#━━", "\"⍝\"", "r#\"\"←\"#", "é",      "\"",   "\\"});
      if (below(2) == 0) text += ' ';
    }
    return below(5) == 0 ? "c\"" + syntax::escape(soup()) + "\" " + text : text;
  }

  std::string statement(int depth) {
    return (below(4) == 0 ? pick({"k := ", "g_ := ", "_ := ", "(a, (_, b_)) := "}) : "") + expression(depth);
  }

 private:
  size_t below(size_t bound) { return random_() % bound; }
  std::string pick(std::initializer_list<const char*> choices) {
    return choices.begin()[below(choices.size())];
  }

  std::string expression(int depth) {
    if (below(8) == 0) return function(depth);
    std::string text = below(8) == 0 ? "'" + quotable(depth) : value(depth);
    for (size_t n = below(3); n > 0; --n) {
      text = (below(2) == 0 ? "a_bs" : value(depth) + ' ' + function(depth)) + ' ' + text;
    }
    return text;
  }

  std::string value(int depth) {
    if (depth > 0 && below(3) == 0) return "( " + expression(depth - 1) + pick({")", ")", ", k)", " k)^2"});
    if (depth > 0 && below(6) == 0) return "(" + value(depth - 1) + ")^-1.5";
    return pick({"1", "-07", "1e-7", "2.50E20", "1 -2^3 0.1", "k", "n!^2", "@", R"("a\n\"")", R"("" r#"""#)",
                 "c\"1+1\""});
  }

  std::string quotable(int depth) {
    if (depth == 0 || below(2) == 0) return pick({"+", "-", "<=", "r_/_21", "u:g_^3", "[]U_CS"});
    if (below(2) == 0) {
      std::string train = "[ " + function(depth - 1);
      for (size_t n = 1 + below(4); n > 0; --n) train += ' ' + function(depth - 1);
      return train + ']';
    }
    return pick({"{ _r; ", "{ _l_ _r ? 1\n", "{ a ~b -> ", "{\n@ _u (p, _) ->\n"}) + statement(depth - 1) +
           '}';
  }

  std::string function(int depth) {
    if (below(12) == 0) return "^";
    if (depth == 0 || below(2) == 0) return quotable(depth);
    if (below(2) == 0) return "'" + quotable(depth - 1) + ' ' + function(depth - 1);
    return below(2) == 0 ? "( " + function(depth - 1) + ')' : "( " + expression(depth - 1) + ")_";
  }

  std::mt19937 random_;
};

void expect_canonical_keeps_tree(const std::string& text) {
  const std::string canonical = show(display::canonical, text);
  ASSERT_EQ(error_of(display::tree, canonical), "") << text << "\nbecame\n" << canonical;
  EXPECT_EQ(show(display::tree, canonical), show(display::tree, text)) << text;
  EXPECT_EQ(show(display::canonical, canonical), canonical) << text;
}

TEST(RoundTrip, CanonicalFormParsesToTheSameTree) {
  RandomSource random(1);
  int parsed = 0;
  for (int i = 0; i < 3000 && !HasFailure(); ++i) {
    const std::string text = random.statement(3) + '\n' + random.statement(1);
    if (!error_of(display::tree, text).empty()) continue;
    ++parsed;
    expect_canonical_keeps_tree(text);
    EXPECT_EQ(show(display::undecorated, show(display::decorated, text)), text);
  }
  EXPECT_GT(parsed, 1000);
}

TEST(RoundTrip, WhateverLexesSurvivesDecoration) {
  RandomSource random(2);
  int lexed = 0;
  for (int i = 0; i < 10000 && !HasFailure(); ++i) {
    const std::string text = random.soup();
    EXPECT_EQ(display::colored(text).empty(), text.empty()) << text;
    EXPECT_NE(error_of(display::core, text), "internal") << text;
    if (!error_of(display::tokens, text).empty()) continue;
    ++lexed;
    const std::string decorated = show(display::decorated, text);
    ASSERT_EQ(error_of(display::undecorated, decorated), "") << text;
    EXPECT_EQ(show(display::undecorated, decorated), text);
    if (error_of(display::tree, text).empty()) expect_canonical_keeps_tree(text);
  }
  EXPECT_GT(lexed, 2000);
}

TEST(Undecorate, RefusesWhatNoSourceGives) {
  EXPECT_EQ(error_of(display::undecorated, "k ⌈ 1"), "not-decorated");
  EXPECT_EQ(error_of(display::undecorated, "k·2"), "not-decorated");
  EXPECT_EQ(error_of(display::undecorated, "k2\u0332"), "bad-underline");
  EXPECT_EQ(error_of(display::undecorated, "ᵘ k"), "bad-namespace");
  EXPECT_EQ(error_of(display::undecorated, "3−1"), "ambiguous-minus");
}

TEST(Bytes, ByteOrderMarkAndCarriageReturnsAreAccepted) {
  EXPECT_EQ(show(display::canonical, "\xEF\xBB\xBFk := { a ->\r\n a # why\r\n}\r\n-1\r\n"),
            "k := { a -> a }\n-1");
}

TEST(Bytes, InvalidUtf8IsPlaced) {
  SourceMap sources;
  try {
    display::tokens(sources, sources.add("-e", "1 # \xC3("));
    FAIL();
  } catch (const Failure& failure) {
    EXPECT_EQ(render(failure.diagnostic, sources),
              "error[unreadable]: the text is not UTF-8: byte 0xC3 is invalid here\n"
              " --> -e:1:5\n  |\n1 | 1 # \uFFFD(\n  |     ^\n");
  }
  EXPECT_EQ(error_of(display::tokens, std::string("1 \0 2", 5)), "unexpected-char");
  EXPECT_EQ(error_of(display::tokens, std::string("\"\0\" # \0", 7)), "");
}

TEST(Size, DepthIsBoundedHoweverItIsReached) {
  constexpr int many = 20000;
  std::string names;
  for (int i = 0; i < many; ++i) names += "a" + std::to_string(i) + ' ';
  for (const std::string& text :
       {repeated("(", many), repeated("{ a -> ", many), repeated("1 + ", many) + '1',
        repeated("'+ ", many) + "r_/", '[' + repeated("+ ", many) + ']',
        "{ @ -> " + repeated("1; ", many) + '}', "{ " + names + "-> 1 }",
        repeated("[n_eg ", 60) + '+' + repeated(" n_eg]", 60)}) {
    EXPECT_EQ(error_of(display::core, text), "too-deep") << text.substr(0, 20);
  }
  EXPECT_EQ(error_of(display::core, repeated("1 + ", 256) + '1'), "");
  // The most that one bracket can leave on the parser's stack.
  EXPECT_EQ(error_of(display::core, repeated("{ a -> 1; 1 ? 2 '", 64) + '+'), "unclosed");
}

TEST(Size, LengthIsNot) {
  EXPECT_EQ(error_of(display::core, repeated("1 ", 100000)), "");
  EXPECT_EQ(error_of(display::core, repeated("n! := 1\n", 100000)), "");
}

TEST(Entries, BracketsAndLongStringsHoldLinesTogether) {
  EXPECT_TRUE(syntax::is_unfinished("k := { a -> # }"));
  EXPECT_TRUE(syntax::is_unfinished("r\"open"));
  EXPECT_FALSE(syntax::is_unfinished("\"( open"));
  EXPECT_FALSE(syntax::is_unfinished("1) 2x"));
  EXPECT_EQ(syntax::split_entries("(1\n2)\n\nr\"\n\"; 3\n"),
            (std::vector<std::string_view>{"(1\n2)", "", "r\"\n\"; 3"}));
}

class Session : public testing::Test {
 protected:
  LoadedEntry load(const std::string& text) { return loader_.load(sources_.add("repl", text)); }
  std::string error(const std::string& text) {
    return error_code([&] { load(text); });
  }

  SourceMap sources_;
  core::Bindings bindings_;
  Loader loader_{sources_, bindings_, {.interactive = true, .builtin_library = [](std::string_view name) {
                                         return name == "A.xtl" ? std::optional<std::string_view>("l:v := 1")
                                                                : std::nullopt;
                                       }}};
};

TEST_F(Session, AFailedEntryLeavesNoNameOrImport) {
  EXPECT_EQ(error(R"("a:" u_se< "A"; k := 1; k := 2)"), "rebind");
  EXPECT_EQ(error("a:v"), "unknown-namespace");
  EXPECT_EQ(load(R"("a:" u_se< "A"; k := 1)").program.statements.size(), 2U);
  loader_.rollback();
  EXPECT_EQ(load(R"("a:" u_se< "A"; k := 1)").program.statements.size(), 2U);
  EXPECT_EQ(load("a:v + k").program.statements.size(), 1U);
  EXPECT_EQ(error("k := 2"), "rebind");
}

TEST_F(Session, ErasingFreesNames) {
  loader_.declare("j");
  load("k := 1; u:g_ := { _r }");
  EXPECT_EQ(load(R"([]E_X "j k u:g_"; j := 2)").erased, (std::vector<std::string>{"k", "u:g_"}));
  EXPECT_EQ(error("k"), "erased");
  EXPECT_EQ(error("k := 2; u:g_ := { u:g_ _r }; k"), "");
  EXPECT_EQ(error(R"({ @ -> []E_X "k" })"), "erase-outside-session");
}

}  // namespace
}  // namespace xetal
