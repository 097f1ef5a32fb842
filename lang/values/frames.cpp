#include "lang/values/frames.h"

#include <algorithm>
#include <map>

#include "lang/diagnostics/diagnostic.h"
#include "lang/text/utf8.h"
#include "lang/values/cells.h"

// Tuples and frames nest to any depth, so they are drawn in two walks, each with a stack of its own: one
// measures every part from the inside out, and the other paints from left to right into the finished lines.

namespace xetal {
namespace {

/// Where a value stands, which decides how it is drawn.
enum class Role : uint8_t {
  plain,   ///< Flat arrays are bare.
  framed,  ///< Flat arrays have frames.
  item,    ///< In an array of boxes: a box that holds an array is that array's frame.
};

struct Part {
  const Value* value;
  Role role;
};

struct Figure;

/// One line of text, or a whole figure, placed within another figure.
struct Piece {
  int64_t row;
  int64_t column;
  const Figure* figure = nullptr;
  std::string text;
  int64_t width = 0;
};

struct Figure {
  int64_t width = 0;
  int64_t height = 0;
  /// Those that share a row come from left to right.
  std::vector<Piece> pieces;
  /// The bottom mark of its frame, or empty if it has none.
  std::string_view mark;
  std::span<const int64_t> shape;

  /// Both return the column that follows.
  int64_t add_text(int64_t row, int64_t column, std::string_view text) {
    pieces.push_back({row, column, nullptr, std::string(text), static_cast<int64_t>(display_width(text))});
    return cover(row + 1, column + pieces.back().width);
  }
  int64_t add_figure(int64_t row, int64_t column, const Figure& figure) {
    pieces.push_back({row, column, &figure});
    return cover(row + figure.height, column + figure.width);
  }
  int64_t cover(int64_t rows, int64_t columns) {
    height = std::max(height, rows);
    width = std::max(width, columns);
    return columns;
  }

  void add_frame(std::span<const int64_t> framed_shape, std::string_view bottom_mark) {
    shape = framed_shape;
    mark = bottom_mark;
    for (Piece& piece : pieces) ++piece.row, ++piece.column;
    height = std::max<int64_t>({height, std::ssize(shape) - 1, 1}) + 2;
    width = std::max<int64_t>(width, 1) + 2;
  }
};

bool holds_boxes(const Value& value) {
  if (!value.is(Kind::array) || item_type_of(value) != ItemType::general) return false;
  const auto items = value.as<Array>().items<Value>();
  return std::any_of(items.begin(), items.end(), [](const Value& item) { return item.is(Kind::box); });
}

Part part_of(const Value& value, Role role) {
  const bool is_opened = role == Role::item && value.is(Kind::box) && value.as<Box>().content.is(Kind::array);
  return is_opened ? Part{&value.as<Box>().content, Role::framed} : Part{&value, role};
}

std::vector<Part> parts_within(Part whole) {
  const Value& value = *whole.value;
  std::vector<Part> parts;
  if (value.is(Kind::tuple)) {
    const Role role = whole.role == Role::framed ? Role::framed : Role::plain;
    for (const Value& part : value.as<Tuple>().parts) parts.push_back({&part, role});
  } else if (value.is(Kind::box)) {
    const Value& content = value.as<Box>().content;
    parts.push_back(part_of(content, content.is(Kind::array) ? Role::framed : Role::item));
  } else if (holds_boxes(value)) {
    for (const Value& item : value.as<Array>().items<Value>()) parts.push_back(part_of(item, Role::item));
  }
  return parts;
}

using Figures = std::span<const Figure* const>;

Figure lay_out_flat(const Value& value, bool has_frame) {
  Figure figure;
  const std::string text = format_value(value);
  for (size_t begin = 0; begin < text.size() + (has_frame ? 0 : 1);) {
    const size_t end = std::min(text.find('\n', begin), text.size());
    figure.add_text(figure.height, 0, std::string_view(text).substr(begin, end - begin));
    begin = end + 1;
  }
  if (has_frame) {
    const ItemType type = item_type_of(value);
    const bool is_box_kind = type == ItemType::general && count_of(value) == 0;
    figure.add_frame(shape_of(value), type == ItemType::character ? "─" : is_box_kind ? "∊" : "~");
  }
  return figure;
}

Figure lay_out_tuple(Figures parts) {
  Figure figure;
  int64_t column = 0;
  if (std::all_of(parts.begin(), parts.end(), [](const Figure* part) { return part->height == 1; })) {
    for (const Figure* part : parts) {
      column = figure.add_figure(0, figure.add_text(0, column, column == 0 ? "(" : ", "), *part);
    }
    figure.add_text(0, column, ")");
    return figure;
  }
  for (size_t k = 0; k < parts.size(); ++k) {
    const int64_t row = figure.height;
    column = figure.add_text(row, 0, k == 0 ? "(1:" : ", " + std::to_string(k + 1) + ":");
    if (parts[k]->height == 1) {
      column = figure.add_figure(row, column + 1, *parts[k]);
    } else {
      figure.add_figure(row + 1, 1, *parts[k]);
      column = 0;
    }
  }
  figure.add_text(column == 0 ? figure.height : figure.height - 1, column, ")");
  return figure;
}

Figure lay_out_box(const Value& content, const Figure& inner) {
  Figure figure;
  const bool is_nested = content.is(Kind::array) || content.is(Kind::box);
  if (content.is(Kind::character) && content.as_integer() == '\n') {
    figure.cover(1, 1);
  } else {
    const int64_t margin = is_nested ? 1 : 0;
    figure.cover(0, figure.add_figure(0, margin, inner) + margin);
  }
  figure.add_frame({}, is_nested || content.is(Kind::tuple) ? "∊" : content.is(Kind::character) ? "─" : "~");
  return figure;
}

Figure lay_out_boxes(std::span<const int64_t> shape, Figures blocks) {
  std::vector<int64_t> widths(shape.back(), 0);
  for (size_t i = 0; i < blocks.size(); ++i) {
    widths[i % widths.size()] = std::max(widths[i % widths.size()], blocks[i]->width);
  }
  Figure figure;
  for (size_t first = 0; first < blocks.size(); first += widths.size()) {
    const Figures row = blocks.subspan(first, widths.size());
    const int64_t top = figure.height;
    int64_t height = 0;
    for (const Figure* block : row) height = std::max(height, block->height);
    int64_t column = 1;
    for (size_t i = 0; i < row.size(); ++i) {
      figure.add_figure(top + (height - row[i]->height) / 2, column, *row[i]);
      column += widths[i] + 1;
    }
    figure.cover(top + height, column);
  }
  figure.add_frame(shape, "∊");
  return figure;
}

Figure lay_out(Part whole, Figures parts) {
  const Value& value = *whole.value;
  if (value.is(Kind::tuple)) return lay_out_tuple(parts);
  if (value.is(Kind::box)) return lay_out_box(value.as<Box>().content, *parts.front());
  if (!parts.empty()) return lay_out_boxes(shape_of(value), parts);
  return lay_out_flat(value, whole.role == Role::framed && value.is(Kind::array));
}

/// Owns the figures of one drawing. An object that is met again is not measured again.
class Layout {
 public:
  const Figure& measure(Part root) {
    struct Visit {
      Part whole;
      std::vector<Part> parts;
      std::vector<const Figure*> measured;
    };
    std::vector<Visit> stack{{root, parts_within(root)}};
    while (true) {
      Visit& visit = stack.back();
      if (visit.measured.size() < visit.parts.size()) {
        const Part next = visit.parts[visit.measured.size()];
        if (const auto known = figures_.find(key_of(next)); known != figures_.end()) {
          visit.measured.push_back(&known->second);
        } else {
          stack.push_back({next, parts_within(next)});
        }
        continue;
      }
      const Figure& figure = figures_[key_of(visit.whole)] = lay_out(visit.whole, visit.measured);
      const int64_t extents[] = {figure.height, figure.width};
      check_item_count(item_count(extents));
      stack.pop_back();
      if (stack.empty()) return figure;
      stack.back().measured.push_back(&figure);
    }
  }

 private:
  using Key = std::pair<const void*, Role>;
  static Key key_of(Part part) {
    return {part.value->is_object() ? static_cast<const void*>(part.value->object()) : part.value, part.role};
  }

  std::map<Key, Figure> figures_;
};

void append_in_ascii(std::string& out, std::string_view text) {
  constexpr std::pair<std::string_view, char> spellings[] = {{"┌", '.'}, {"┐", '.'}, {"└", '\''}, {"┘", '\''},
                                                             {"─", '-'}, {"│", '|'}, {"→", '>'},  {"↓", 'v'},
                                                             {"∊", 'e'}, {"⊖", 'O'}, {"⌽", 'O'}};
  while (!text.empty()) {
    const auto* found = std::find_if(std::begin(spellings), std::end(spellings),
                                     [&](const auto& spelling) { return text.starts_with(spelling.first); });
    const bool is_drawn = found != std::end(spellings);
    out += is_drawn ? found->second : text.front();
    text.remove_prefix(is_drawn ? found->first.size() : 1);
  }
}

class Canvas {
 public:
  Canvas(int64_t height, bool ascii) : lines_(height), ascii_(ascii) {}

  void paint(const Figure& root) {
    struct Visit {
      const Figure* figure;
      int64_t row;
      int64_t column;
      size_t painted = 0;
    };
    std::vector<Visit> stack{{&root, 0, 0}};
    open_frame(root, 0, 0);
    while (!stack.empty()) {
      const auto [figure, row, column, painted] = stack.back();
      if (painted == figure->pieces.size()) {
        close_frame(*figure, row, column);
        stack.pop_back();
        continue;
      }
      const Piece& piece = figure->pieces[stack.back().painted++];
      if (piece.figure == nullptr) {
        put(row + piece.row, column + piece.column, piece.text, piece.width);
      } else {
        open_frame(*piece.figure, row + piece.row, column + piece.column);
        stack.push_back({piece.figure, row + piece.row, column + piece.column});
      }
    }
  }

  void append_to(std::string& out) const {
    for (const Line& line : lines_) (&line == lines_.data() ? out : out += '\n') += line.text;
  }

 private:
  struct Line {
    std::string text;
    int64_t width = 0;
  };

  void put(int64_t row, int64_t column, std::string_view text, int64_t width) {
    Line& line = lines_[row];
    line.text.append(column - line.width, ' ');
    if (ascii_ && open_frames_ > 0) {
      append_in_ascii(line.text, text);
    } else {
      line.text += text;
    }
    line.width = column + width;
  }

  void put_rule(int64_t row, int64_t column, int64_t width, std::string text, std::string_view corner) {
    for (int64_t i = 3; i < width; ++i) text += "─";
    put(row, column, text += corner, width);
  }

  void open_frame(const Figure& figure, int64_t row, int64_t column) {
    if (figure.mark.empty()) return;
    ++open_frames_;
    const auto shape = figure.shape;
    put_rule(row, column, figure.width, shape.empty() ? "┌─" : shape.back() == 0 ? "┌⊖" : "┌→", "┐");
    for (int64_t line = 1; line < figure.height - 1; ++line) {
      put(row + line, column, line >= std::ssize(shape) ? "│" : shape[line - 1] == 0 ? "⌽" : "↓", 1);
    }
    put_rule(row + figure.height - 1, column, figure.width, "└" + std::string(figure.mark), "┘");
  }

  void close_frame(const Figure& figure, int64_t row, int64_t column) {
    if (figure.mark.empty()) return;
    for (int64_t line = 1; line < figure.height - 1; ++line)
      put(row + line, column + figure.width - 1, "│", 1);
    --open_frames_;
  }

  std::vector<Line> lines_;
  bool ascii_;
  int64_t open_frames_ = 0;
};

}  // namespace

bool needs_layout(const Value& value, PrintStyle style) {
  return value.is(Kind::tuple) || value.is(Kind::box) || (style.box && value.is(Kind::array)) ||
         holds_boxes(value);
}

void print_layout(std::string& out, const Value& value, PrintStyle style) {
  Layout layout;
  const Figure& figure = layout.measure({&value, style.box ? Role::framed : Role::plain});
  Canvas canvas(figure.height, style.ascii);
  canvas.paint(figure);
  canvas.append_to(out);
}

}  // namespace xetal
