#include "lang/types/spelling.h"

#include <array>
#include <string_view>
#include <unordered_map>

#include "lang/diagnostics/diagnostic.h"

namespace xetal::types {
namespace {

/// In the order of Tag.
constexpr std::array<std::string_view, 12> type_names = {
    "Unit", "Bool", "Int", "Float", "Char", "Color", "Key", "Scale", "Event", "Error", "Box", "Outcome"};

struct ClassName {
  Classes bit;
  std::string_view name;
  Classes implied_by;
};

constexpr ClassName class_names[] = {
    {class_num, "Num", 0},
    {class_truthy, "Truthy", 0},
    {class_eq, "Eq", class_num | class_ord | class_truthy},
    {class_ord, "Ord", class_num},
    {class_match, "Match", class_num | class_ord | class_truthy | class_eq},
};

/// Reads the signatures of builtins.def, which are trusted to be well formed.
class SignatureReader {
 public:
  SignatureReader(Store& store, std::string_view text, Level level)
      : store_(store), text_(text), level_(level) {
    classes_.fill(class_array);
  }

  Type read() {
    if (text_.find("=>") != std::string_view::npos) {
      accept("(");
      do read_constraint();
      while (accept(","));
      accept(")");
      accept("=>");
    }
    return read_type();
  }

 private:
  bool accept(std::string_view word) {
    if (text_.starts_with(' ')) text_.remove_prefix(1);
    if (!text_.starts_with(word)) return false;
    text_.remove_prefix(word.size());
    return true;
  }

  std::optional<size_t> accept_letter() {
    accept("");
    const auto letter = static_cast<size_t>(text_.front() - 'a');
    if (letter >= variables_.size()) return std::nullopt;
    text_.remove_prefix(1);
    return letter;
  }

  void read_constraint() {
    Classes classes = 0;
    if (!accept("Any")) {
      for (const ClassName& row : class_names) {
        if (accept(row.name)) classes = row.bit == class_match ? row.bit : row.bit | class_array;
      }
    }
    classes_[accept_letter().value_or(0)] = classes;
  }

  Type read_type() {
    const Type left = read_atom();
    return accept("->") ? store_.function(left, read_type()) : left;
  }

  Type read_atom() {
    if (const std::optional<size_t> letter = accept_letter()) {
      Type& variable = variables_[*letter];
      if (variable == 0) variable = store_.variable(classes_[*letter], level_);
      return variable;
    }
    if (accept("(")) {
      std::vector<Type> parts = {read_type()};
      while (accept(",")) parts.push_back(read_type());
      accept(")");
      return parts.size() == 1 ? parts[0] : store_.compound(Tag::tuple, parts);
    }
    if (accept("Never")) return store_.variable(class_never, level_);
    for (Type type = 0; type < type_names.size(); ++type) {
      if (!accept(type_names[type])) continue;
      return type < base(Tag::box) ? type : store_.compound(static_cast<Tag>(type), std::array{read_atom()});
    }
    internal_error("the checker cannot read a built-in's signature at: " + std::string(text_));
  }

  Store& store_;
  std::string_view text_;
  Level level_;
  std::array<Classes, 4> classes_{};
  std::array<Type, 4> variables_{};
};

class Speller {
 public:
  explicit Speller(Store& store) : store_(store) {}

  std::string spell(Type type) {
    write(store_.resolve(type), 0);
    return std::move(text_);
  }

  /// Those of the variables spelt so far, with the arrow that follows them.
  std::string constraints() const {
    std::string list;
    int count = 0;
    const auto add = [&](std::string_view name, size_t number) {
      list.append(count++ == 0 ? "" : ", ").append(name).append(" ").append(letter(number));
    };
    for (size_t number = 0; number < lettered_.size(); ++number) {
      const Classes classes = store_.classes(lettered_[number]);
      if (classes == 0) add("Any", number);
      for (const ClassName& row : class_names) {
        if ((classes & row.bit) != 0 && (classes & row.implied_by) == 0) add(row.name, number);
      }
    }
    if (count == 0) return "";
    return (count == 1 ? list : "(" + list + ")") + " => ";
  }

 private:
  static std::string letter(size_t number) {
    return static_cast<char>('a' + number % 26) + (number < 26 ? "" : std::to_string(number / 26));
  }

  void write_variable(Type variable) {
    if (store_.classes(variable) == class_never) {
      text_ += "Never";
      return;
    }
    const auto [place, is_new] = numbers_.try_emplace(variable, lettered_.size());
    if (is_new) lettered_.push_back(variable);
    text_ += letter(place->second);
  }

  void write_grouped(Type type, bool grouped, uint32_t depth) {
    if (grouped) text_ += '(';
    write(type, depth);
    if (grouped) text_ += ')';
  }

  void write(Type type, uint32_t depth) {
    budget_.spend(depth);
    const Tag tag = store_.tag(type);
    if (tag == Tag::variable) {
      write_variable(type);
    } else if (tag == Tag::function) {
      const Type parameter = store_.part(type, 0);
      write_grouped(parameter, store_.tag(parameter) == Tag::function, depth + 1);
      text_ += " -> ";
      write(store_.part(type, 1), depth + 1);
    } else if (tag == Tag::tuple) {
      for (uint32_t i = 0; i < store_.part_count(type); ++i) {
        text_ += i == 0 ? "(" : ", ";
        write(store_.part(type, i), depth + 1);
      }
      text_ += ')';
    } else {
      text_ += type_names[base(tag)];
      if (store_.part_count(type) == 0) return;
      const Type content = store_.part(type, 0);
      text_ += ' ';
      write_grouped(content, store_.part_count(content) != 0 && store_.tag(content) != Tag::tuple, depth + 1);
    }
  }

  Store& store_;
  WalkBudget budget_;
  std::string text_;
  std::vector<Type> lettered_;
  std::unordered_map<Type, size_t> numbers_;
};

std::string describe_classes(Classes classes) {
  switch (classes) {
    case class_array: return "an array";
    case class_truthy: return "Bool or Int";
    case class_eq: return "Int, Float, Bool or Char";
    case class_ord: return "a number or Char";
    case class_match: return "Int, Float, Bool, Char or a tuple of them";
    default: break;
  }
  std::string list;
  for (const Tag tag : {Tag::integer, Tag::real, Tag::boolean, Tag::character}) {
    if (admits(classes, tag)) list.append(list.empty() ? "" : " or ").append(type_names[base(tag)]);
  }
  return list == "Int or Float" ? "a number" : list;
}

}  // namespace

Type builtin_type(Store& store, Builtin builtin, Level level) {
  return SignatureReader(store, info(builtin).type, level).read();
}

std::string spell_scheme(Store& store, Type type) {
  Speller speller(store);
  const std::string body = speller.spell(type);
  return speller.constraints() + body;
}

std::string spell_type(Store& store, Type type) {
  constexpr size_t longest = 200;
  const std::string text = Speller(store).spell(type);
  return text.size() <= longest ? text : text.substr(0, longest) + "...";
}

std::string describe_type(Store& store, Type type) {
  const bool constrained = store.is_variable(type) && (store.classes(type) & ~class_never) != 0;
  return constrained ? describe_classes(store.classes(type)) : spell_type(store, type);
}

std::string describe_clash(Store& store, const Clash& clash) {
  const auto tuple_of = [&](Type tuple) { return "a tuple of " + std::to_string(store.part_count(tuple)); };
  const bool expected_tuple = store.tag(clash.expected) == Tag::tuple;
  const bool found_tuple = store.tag(clash.found) == Tag::tuple;
  if (found_tuple && store.is_variable(clash.expected)) return "expected an array, found a tuple";
  return "expected " + (expected_tuple ? tuple_of(clash.expected) : describe_type(store, clash.expected)) +
         ", found " +
         (expected_tuple && found_tuple ? tuple_of(clash.found) : describe_type(store, clash.found));
}

}  // namespace xetal::types
