#include "lang/types/store.h"

#include <algorithm>
#include <array>

#include "lang/diagnostics/diagnostic.h"

namespace xetal::types {
namespace {

constexpr uint32_t max_type_depth = 1000;
constexpr uint32_t max_type_size = 1U << 18;
constexpr size_t max_store_size = size_t{1} << 25;

Classes classes_admitting(Tag tag) {
  constexpr Classes any_array = class_array | class_never;
  constexpr Classes comparable = any_array | class_eq | class_match;
  switch (tag) {
    case Tag::integer: return comparable | class_num | class_truthy | class_ord;
    case Tag::real: return comparable | class_num | class_ord;
    case Tag::boolean: return comparable | class_truthy;
    case Tag::character: return comparable | class_ord;
    case Tag::color:
    case Tag::key:
    case Tag::scale:
    case Tag::event:
    case Tag::error:
    case Tag::box: return comparable;
    case Tag::unit:
    case Tag::outcome:
    case Tag::function: return any_array;
    case Tag::tuple: return class_match | class_never;
    case Tag::variable:
    case Tag::link: break;
  }
  return 0xff;
}

}  // namespace

bool admits(Classes classes, Tag tag) { return (classes & ~classes_admitting(tag)) == 0; }

void WalkBudget::spend(uint32_t depth) {
  if (depth > max_type_depth) fail("too-complex", "a type here is nested more than 1000 deep");
  if (++steps_ > max_type_size) fail("too-complex", "a type here has more than 262144 parts");
}

Store::Store() {
  for (Type type = 0; type < base(Tag::box); ++type) add({static_cast<Tag>(type)});
  commit();
}

Type Store::add(Node node) {
  if (nodes_.size() >= max_store_size)
    fail("too-complex", "the types of this program are too large to check");
  nodes_.push_back(node);
  return size() - 1;
}

Type Store::variable(Classes classes, Level level) { return add({Tag::variable, classes, level}); }

Type Store::compound(Tag tag, std::span<const Type> parts) {
  const auto first = static_cast<uint32_t>(parts_.size());
  parts_.insert(parts_.end(), parts.begin(), parts.end());
  return add({tag, 0, 0, first, static_cast<uint32_t>(parts.size())});
}

Type Store::function(Type parameter, Type result) {
  return compound(Tag::function, std::array{parameter, result});
}

Store::Node& Store::change(Type type) {
  if (type < committed_nodes_) trail_.emplace_back(type, nodes_[type]);
  return nodes_[type];
}

void Store::link(Type variable, Type target) {
  Node& node = change(variable);
  node.tag = Tag::link;
  node.first = target;
}

Type Store::resolve(Type type) {
  Type root = type;
  while (tag(root) == Tag::link) root = nodes_[root].first;
  while (type != root && nodes_[type].first != root) type = std::exchange(change(type).first, root);
  return root;
}

Type Store::final_result(Type type) {
  for (type = resolve(type); tag(type) == Tag::function;) type = part(type, 1);
  return type;
}

uint32_t Store::arrows(Type type) {
  uint32_t count = 0;
  for (type = resolve(type); tag(type) == Tag::function; type = part(type, 1)) ++count;
  return count;
}

void Store::collect(Type type, std::vector<Type>& found, WalkBudget& budget, uint32_t depth) {
  budget.spend(depth);
  if (is_variable(type)) found.push_back(type);
  for (uint32_t i = 0; i < part_count(type); ++i) collect(part(type, i), found, budget, depth + 1);
}

std::vector<Type> Store::variables(Type type) {
  std::vector<Type> found;
  WalkBudget budget;
  collect(resolve(type), found, budget, 0);
  size_t distinct = 0;
  for (const Type variable : found) {
    if (std::exchange(nodes_[variable].first, variable) == 0) found[distinct++] = variable;
  }
  found.resize(distinct);
  for (const Type variable : found) nodes_[variable].first = 0;
  return found;
}

std::optional<Clash> Store::unify(Type expected, Type found) {
  WalkBudget budget;
  return unify(resolve(expected), resolve(found), budget, 0);
}

std::optional<Clash> Store::unify(Type expected, Type found, WalkBudget& budget, uint32_t depth) {
  if (expected == found) return std::nullopt;
  budget.spend(depth);
  if (is_variable(expected) && is_variable(found)) {
    merge(expected, found);
    return std::nullopt;
  }
  if (is_variable(expected)) return bind(expected, found);
  if (is_variable(found)) {
    std::optional<Clash> clash = bind(found, expected);
    if (clash) std::swap(clash->expected, clash->found);
    return clash;
  }
  if (tag(expected) != tag(found) || part_count(expected) != part_count(found)) return Clash{expected, found};
  for (uint32_t i = 0; i < part_count(expected); ++i) {
    if (auto clash = unify(part(expected, i), part(found, i), budget, depth + 1)) return clash;
  }
  return std::nullopt;
}

void Store::merge(Type expected, Type found) {
  const Classes gained = classes(found) & ~class_never;
  Node& node = change(expected);
  if (gained != 0) node.classes = (node.classes & ~class_never) | gained;
  node.level = std::min(node.level, level(found));
  link(found, expected);
}

std::optional<Clash> Store::bind(Type variable, Type type) {
  if (part_count(type) != 0) {
    for (const Type inner : variables(type)) {
      if (inner == variable) return Clash{variable, type, true};
      if (level(inner) > level(variable)) set_level(inner, level(variable));
    }
  }
  if (auto clash = constrain(type, classes(variable) & ~class_never)) return clash;
  link(variable, type);
  return std::nullopt;
}

// Needs no budget of its own: `bind` has just walked the whole type.
std::optional<Clash> Store::constrain(Type type, Classes wanted) {
  if (wanted == 0) return std::nullopt;
  if (is_variable(type)) {
    set_classes(type, (classes(type) & ~class_never) | wanted);
    return std::nullopt;
  }
  if (!admits(wanted, tag(type))) return Clash{variable(wanted, statement_level), type};
  for (uint32_t i = 0; i < part_count(type); ++i) {
    if (auto clash = constrain(part(type, i), wanted & ~class_array)) return clash;
  }
  return std::nullopt;
}

Type Store::copy(Type type, WalkBudget& budget, uint32_t depth) {
  budget.spend(depth);
  if (is_variable(type)) return nodes_[type].first != 0 ? nodes_[type].first : type;
  std::vector<Type> parts(part_count(type));
  bool changed = false;
  for (uint32_t i = 0; i < parts.size(); ++i) {
    parts[i] = copy(part(type, i), budget, depth + 1);
    changed = changed || parts[i] != part(type, i);
  }
  return changed ? compound(tag(type), parts) : type;
}

Type Store::instantiate(const Scheme& scheme, Level level) {
  // The stand-ins must not outlive the copy, even one that runs out of budget.
  struct Clear {
    Store& store;
    const Scheme& scheme;
    ~Clear() {
      for (const Type generic : scheme.quantified) {
        if (store.is_variable(generic)) store.nodes_[generic].first = 0;
      }
    }
  } const clear{*this, scheme};

  for (const Type generic : scheme.quantified) {
    const Type fresh = variable(classes(generic), level);
    if (is_variable(generic)) nodes_[generic].first = fresh;
  }
  WalkBudget budget;
  return copy(resolve(scheme.type), budget, 0);
}

void Store::commit() {
  trail_.clear();
  committed_nodes_ = size();
  committed_parts_ = parts_.size();
}

void Store::rollback() {
  for (; !trail_.empty(); trail_.pop_back()) nodes_[trail_.back().first] = trail_.back().second;
  nodes_.resize(committed_nodes_);
  parts_.resize(committed_parts_);
}

}  // namespace xetal::types
