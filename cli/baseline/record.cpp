#include "cli/baseline/record.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/text.h"
#include "lang/diagnostics/diagnostic.h"

namespace xetal::cli {
namespace {

constexpr std::string_view heading = "xetal baseline 1";
constexpr std::string_view no_newline = "no final newline";
constexpr std::string_view excuse = "not in f32: ";

/// Spells out what an editor or a version control system might change, or a reader miss.
std::string escape(std::string_view line) {
  std::string escaped;
  for (size_t i = 0; i < line.size(); ++i) {
    const auto byte = static_cast<unsigned char>(line[i]);
    if (byte == '\\') {
      escaped += "\\\\";
    } else if (byte < ' ' || byte == 0x7f || (byte == ' ' && i + 1 == line.size())) {
      escaped += fmt::format("\\x{:02x}", byte);
    } else {
      escaped += line[i];
    }
  }
  return escaped;
}

std::optional<std::string> unescape(std::string_view line) {
  std::string text;
  while (!line.empty()) {
    if (line.front() != '\\' || line.starts_with("\\\\")) {
      text += line.front();
      line.remove_prefix(line.front() == '\\' ? 2 : 1);
      continue;
    }
    if (!line.starts_with("\\x") || line.size() < 4) return std::nullopt;
    unsigned char byte = 0;
    if (std::from_chars(line.data() + 2, line.data() + 4, byte, 16).ptr != line.data() + 4)
      return std::nullopt;
    text += static_cast<char>(byte);
    line.remove_prefix(4);
  }
  return text;
}

class RecordParser {
 public:
  RecordParser(std::string_view text, const std::string& path) : lines_(split_lines(text)), path_(path) {
    for (std::string_view& line : lines_) line.remove_suffix(line.ends_with('\r') ? 1 : 0);
  }

  Record parse() {
    Record record;
    if (!accept(heading)) expected(fmt::format("`{}`, the format that this xetal reads", heading));
    if (peek().starts_with(excuse)) record.not_in_f32 = trim(lines_[next_++].substr(excuse.size()));
    if (accept("status 1")) {
      const std::vector<std::string_view> words = split_words(peek());
      if (words.size() != 2 || words[0] != "error") expected("`error CODE`");
      record.error = words[1];
      ++next_;
    } else if (!accept("status 0")) {
      expected("`status 0` or `status 1`");
    }
    if (!accept("output")) expected("`output`");
    for (; peek() == "|" || peek().starts_with("| "); ++next_) {
      const std::optional<std::string> line = unescape(peek().substr(peek() == "|" ? 1 : 2));
      if (!line) expected(R"(`\\` or `\xNN` at each backslash)");
      record.output += *line + '\n';
    }
    if (!record.output.empty() && accept(no_newline)) record.output.pop_back();
    if (next_ < lines_.size()) expected("a line of output after `| `");
    return record;
  }

 private:
  [[nodiscard]] std::string_view peek() const { return next_ < lines_.size() ? lines_[next_] : ""; }

  bool accept(std::string_view line) {
    if (peek() != line) return false;
    ++next_;
    return true;
  }

  [[noreturn]] void expected(std::string_view what) const {
    fail("bad-baseline", fmt::format("{}:{}: expected {}", path_, next_ + 1, what));
  }

  std::vector<std::string_view> lines_;
  const std::string& path_;
  size_t next_ = 0;
};

/// Quotes one of the pieces, or says that they ended before it.
std::string quote(const std::vector<std::string_view>& pieces, size_t index, std::string_view whole) {
  constexpr size_t longest = 80;
  if (index >= pieces.size()) return fmt::format("the end of the {}", whole);
  const std::string_view piece = pieces[index];
  if (piece.size() <= longest) return fmt::format("`{}`", escape(piece));
  size_t cut = longest;
  while (cut > 0 && (piece[cut] & 0xc0) == 0x80) --cut;  // Not inside a character.
  return fmt::format("`{}`...", escape(piece.substr(0, cut)));
}

size_t first_mismatch(const std::vector<std::string_view>& a, const std::vector<std::string_view>& b) {
  return static_cast<size_t>(std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin());
}

std::string output_difference(std::string_view expected_text, std::string_view got_text) {
  const std::vector<std::string_view> expected = split_lines(expected_text);
  const std::vector<std::string_view> got = split_lines(got_text);
  if (expected == got) return "the output differs in its final newline";
  const size_t line = first_mismatch(expected, got);
  if (line < expected.size() && line < got.size()) {
    const std::vector<std::string_view> expected_items = split_words(expected[line]);
    const std::vector<std::string_view> got_items = split_words(got[line]);
    if (expected_items != got_items) {
      const size_t item = first_mismatch(expected_items, got_items);
      return fmt::format("line {}, item {}: expected {}, got {}", line + 1, item + 1,
                         quote(expected_items, item, "line"), quote(got_items, item, "line"));
    }
  }
  return fmt::format("line {}: expected {}, got {}", line + 1, quote(expected, line, "output"),
                     quote(got, line, "output"));
}

std::string ending(const Record& record) {
  return record.error.empty() ? "success" : fmt::format("error[{}]", record.error);
}

}  // namespace

std::string format_record(const Record& record) {
  std::string text = fmt::format("{}\n", heading);
  if (!record.not_in_f32.empty()) text += fmt::format("{}{}\n", excuse, record.not_in_f32);
  text += record.error.empty() ? "status 0\n" : fmt::format("status 1\nerror {}\n", record.error);
  text += "output\n";
  for (const std::string_view line : split_lines(record.output)) {
    text += line.empty() ? "|\n" : fmt::format("| {}\n", escape(line));
  }
  if (!record.output.empty() && !record.output.ends_with('\n')) text += fmt::format("{}\n", no_newline);
  return text;
}

Record parse_record(std::string_view text, const std::string& path) {
  return RecordParser(text, path).parse();
}

std::optional<std::string> first_difference(const Record& expected, const Record& got) {
  const bool same_ending = expected.error == got.error;
  // Output that merely stops short is better explained by the error that stopped it.
  const bool cut_short =
      !same_ending && (expected.output.starts_with(got.output) || got.output.starts_with(expected.output));
  if (expected.output != got.output && !cut_short) return output_difference(expected.output, got.output);
  if (same_ending) return std::nullopt;
  return fmt::format("expected {}, got {}", ending(expected), ending(got));
}

}  // namespace xetal::cli
