#include "lang/values/print.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "lang/text/utf8.h"
#include "lang/values/cells.h"
#include "lang/values/frames.h"
#include "lang/values/opaque.h"

namespace xetal {
namespace {

void print_item(std::string& out, uint8_t item) { out += item != 0 ? '1' : '0'; }
void print_item(std::string& out, double item) { print_real(out, item); }
void print_item(std::string& out, char32_t item) { append_utf8(out, item); }
void print_item(std::string& out, int64_t item) {
  char digits[24];
  out.append(digits, std::to_chars(digits, std::end(digits), item).ptr - digits);
}

/// Only a tuple that `m_ix` or `r_ank` has left in an array leads to another layout, and so to recursion.
void print_item(std::string& out, const Value& item) {
  thread_local int depth = 0;
  struct Nesting {
    Nesting() { ++depth; }
    ~Nesting() { --depth; }
  } const nesting;
  if (depth > 256) fail("too-large", "arrays of tuples are nested too deeply to print");
  print_value(out, item);
}

void print_event(std::string& out, const Event& event) {
  out += event.name;
  for (const double number : event.numbers) out += ' ' + format_real_briefly(number);
  if (event.key) print_value(out += ' ', *event.key);
}

/// Ends the line before a row, with a blank line for each plane that starts there.
void start_row(std::string& out, const Shape& shape, int64_t row) {
  if (row == 0) return;
  out += '\n';
  for (size_t axis = shape.size() - 2; axis > 0 && row % shape[axis] == 0; row /= shape[axis--]) out += '\n';
}

template <class T>
void print_unaligned(std::string& out, const Shape& shape, std::span<const T> items) {
  const int64_t length = shape.back();
  for (int64_t row = 0; row < std::ssize(items) / length; ++row) {
    start_row(out, shape, row);
    for (int64_t column = 0; column < length; ++column) {
      if (column > 0 && !std::is_same_v<T, char32_t>) out += ' ';
      print_item(out, items[row * length + column]);
    }
  }
}

template <class T>
void print_aligned(std::string& out, const Shape& shape, std::span<const T> items) {
  const int64_t length = shape.back();
  const int64_t rows = std::ssize(items) / length;
  std::string texts;
  std::vector<size_t> ends{0};
  ends.reserve(items.size() + 1);
  const auto text_at = [&](int64_t i) {
    return std::string_view(texts).substr(ends[i], ends[i + 1] - ends[i]);
  };
  const auto width_at = [&](int64_t i) {
    return std::is_same_v<T, Value> ? count_code_points(text_at(i)) : text_at(i).size();
  };
  std::vector<int64_t> widths(length, 0);
  for (int64_t row = 0, i = 0; row < rows; ++row) {
    for (int64_t& width : widths) {
      print_item(texts, items[i]);
      ends.push_back(texts.size());
      width = std::max<int64_t>(width, width_at(i++));
    }
  }
  for (int64_t row = 0, i = 0; row < rows; ++row) {
    start_row(out, shape, row);
    for (int64_t column = 0; column < length; ++column, ++i) {
      out.append(widths[column] - width_at(i) + (column > 0 ? 1 : 0), ' ') += text_at(i);
    }
  }
}

void print_array(std::string& out, const Array& array) {
  if (array.count() == 0) return;
  visit_item_type(array.type(), [&]<class T>(std::type_identity<T>) {
    if (array.shape().size() == 1 || sizeof(T) < sizeof(int64_t)) {
      print_unaligned(out, array.shape(), array.items<T>());
    } else {
      print_aligned(out, array.shape(), array.items<T>());
    }
  });
}

}  // namespace

void print_real(std::string& out, double number) {
  if (std::isnan(number)) return void(out += "NaN");
  if (std::signbit(number)) out += '-';
  if (std::isinf(number)) return void(out += "inf");

  // The fixed form would give a large number's exact digits, so the point is placed by hand.
  char text[32];
  const char* end = std::to_chars(text, std::end(text), std::fabs(number), std::chars_format::scientific).ptr;
  const char* exponent_mark = std::find<const char*>(text, end, 'e');
  int exponent = 0;
  std::from_chars(exponent_mark + (exponent_mark[1] == '+' ? 2 : 1), end, exponent);
  const bool has_point = text[1] == '.';
  if (has_point) text[1] = text[0];
  const std::string_view digits(text + (has_point ? 1 : 0), exponent_mark);

  const int before_point = exponent + 1;
  if (before_point <= 0) {
    out.append("0.").append(-before_point, '0').append(digits);
  } else if (before_point >= std::ssize(digits)) {
    out.append(digits).append(before_point - digits.size(), '0').append(".0");
  } else {
    out.append(digits.substr(0, before_point)).append(1, '.').append(digits.substr(before_point));
  }
}

void print_value(std::string& out, const Value& value, PrintStyle style) {
  if (needs_layout(value, style)) return print_layout(out, value, style);
  const int64_t code = value.as_integer();
  switch (value.kind()) {
    case Kind::unit: out += '@'; break;
    case Kind::boolean:
    case Kind::integer: print_item(out, code); break;
    case Kind::real: print_real(out, value.as_real()); break;
    case Kind::character: append_utf8(out, static_cast<char32_t>(code)); break;
    case Kind::color: out += color_names[code - 1]; break;
    case Kind::scale: out += scale_names[code - 1]; break;
    case Kind::key:
      code < 0 ? void(out += key_names[-code - 1]) : append_utf8(out, static_cast<char32_t>(code));
      break;
    case Kind::array: print_array(out, value.as<Array>()); break;
    case Kind::function: out += "<function>"; break;
    case Kind::event: print_event(out, value.as<Event>()); break;
    case Kind::outcome: out += "<outcome>"; break;
    case Kind::error: {
      const Diagnostic& error = value.as<ErrorObject>().diagnostic;
      out += "error[" + error.code + "]: " + error.message;
      break;
    }
    case Kind::box:
    case Kind::tuple:
    case Kind::deferred:
    case Kind::internal: internal_error("printing met a value that has no text");
  }
}

std::string format_value(const Value& value, PrintStyle style) {
  std::string text;
  print_value(text, value, style);
  return text;
}

std::string format_real(double number) {
  std::string text;
  print_real(text, number);
  return text;
}

std::string format_real_briefly(double number) {
  std::string text = format_real(number);
  if (text.ends_with(".0")) text.resize(text.size() - 2);
  return text;
}

}  // namespace xetal
