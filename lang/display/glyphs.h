#pragma once

#include <string_view>

/// The characters of the decorated form, for both directions.
namespace xetal::display {

struct Glyph {
  std::string_view typed;
  char32_t drawn;
};

inline constexpr Glyph token_glyphs[] = {
    {":=", U'←'}, {"->", U'→'}, {";", U'◆'},  {"-", U'−'}, {"*", U'×'}, {"/", U'÷'},
    {"!=", U'≠'}, {"<=", U'≤'}, {">=", U'≥'}, {"&", U'∧'}, {"|", U'∨'}, {"_l", U'⍺'},
    {"_r", U'⍵'}, {"_u", U'▁'}, {"|>", U'▷'}, {"$", U'▹'},
};

/// Two spellings of the same characters, position by position.
struct Alphabet {
  std::string_view typed;
  std::u32string_view drawn;

  [[nodiscard]] constexpr bool covers(std::string_view text) const {
    return text.find_first_not_of(typed) == std::string_view::npos;
  }
  [[nodiscard]] constexpr char32_t draw(char c) const { return drawn[typed.find(c)]; }
  /// 0 for a character of no such spelling.
  [[nodiscard]] constexpr char read(char32_t c) const {
    const size_t index = drawn.find(c);
    return index == std::u32string_view::npos ? '\0' : typed[index];
  }
};

/// Unicode has no raised `q`.
inline constexpr Alphabet raised_letters{"abcdefghijklmnoprstuvwxyz", U"ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ"};
inline constexpr Alphabet raised_digits{"0123456789-.", U"⁰¹²³⁴⁵⁶⁷⁸⁹⁻·"};
inline constexpr Alphabet lowered_digits{"123456789", U"₁₂₃₄₅₆₇₈₉"};

inline constexpr std::string_view underline = "\u0332";
inline constexpr std::string_view quad = "⎕";
inline constexpr std::string_view lamp = "⍝";
inline constexpr std::string_view doc_marker = "⍝│";
inline constexpr std::string_view heading_marker = "⍝━━";

}  // namespace xetal::display
