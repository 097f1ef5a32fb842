#include "lang/types/specialise.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "lang/diagnostics/diagnostic.h"

namespace xetal::types {
namespace {

using core::BindingId;
using core::Expr;
using core::ExprPtr;
using core::Form;
using core::ItemHint;

/// An entry may grow to this many nodes, plus so many for each node of the program.
constexpr size_t free_nodes = 500'000;
constexpr size_t nodes_per_source_node = 16;
/// Each copy of a local function nests the rest of the body one level deeper.
constexpr size_t max_local_copies = 32;

/// Whether the arguments may not show what the result's items are.
bool needs_result_hint(Builtin builtin) {
  constexpr Builtin hinted[] = {Builtin::reduce, Builtin::nwise, Builtin::each, Builtin::table,
                                Builtin::inner,  Builtin::rank,  Builtin::mix,  Builtin::decode};
  return std::find(std::begin(hinted), std::end(hinted), builtin) != std::end(hinted);
}

bool depends_on_type(const Expr& expr) {
  if (expr.form == Form::builtin) return needs_result_hint(expr.builtin);
  return expr.form == Form::literal && std::holds_alternative<int64_t>(expr.literal);
}

/// The item type of each quantified variable of a function; `unknown` where it makes no difference.
using Key = std::vector<ItemHint>;

struct Copy {
  Key key;
  BindingId binding;
};

struct Function {
  std::vector<Copy> copies;
  std::map<Key, BindingId> by_key;
  core::Statement definition;  ///< Of a top-level function only, as is `position`.
  size_t position = 0;
};

ExprPtr without_children(const Expr& expr) {
  auto node = std::make_unique<Expr>(Expr{.form = expr.form,
                                          .span = expr.span,
                                          .literal = expr.literal,
                                          .builtin = expr.builtin,
                                          .axes = expr.axes,
                                          .index = expr.form == Form::part ? expr.index : 0,
                                          .count = expr.count,
                                          .recursive = expr.recursive,
                                          .lazy = expr.lazy,
                                          .unit_parameter = expr.unit_parameter,
                                          .continues = expr.continues});
  node->children.reserve(expr.children.size());
  return node;
}

}  // namespace

ItemHint item_hint(Store& store, Type type) {
  type = store.final_result(type);
  switch (store.tag(type)) {
    case Tag::boolean: return ItemHint::boolean;
    case Tag::integer: return ItemHint::integer;
    case Tag::real: return ItemHint::real;
    case Tag::character: return ItemHint::character;
    case Tag::box: return ItemHint::box;
    case Tag::variable:
      if ((store.classes(type) & class_num) != 0) return ItemHint::integer;
      return (store.classes(type) & class_truthy) != 0 ? ItemHint::boolean : ItemHint::unknown;
    default: return ItemHint::unknown;
  }
}

class Specialiser::State {
 public:
  State(core::Bindings& bindings, Typing& typing)
      : bindings_(bindings), typing_(typing), store_(typing.store) {}

  core::Program run(core::Program entry) {
    for (const core::Statement& statement : entry.statements) find_deciding_variables(*statement.value);
    nodes_left_ = free_nodes + nodes_per_source_node * source_nodes_;
    const size_t first_position = statements_seen_;
    statements_seen_ += entry.statements.size();

    for (size_t i = 0; i < entry.statements.size(); ++i) {
      core::Statement& statement = entry.statements[i];
      if (statement.kind != core::StatementKind::bind) continue;
      if (!defines_function(bindings_[statement.binding], *statement.value)) continue;
      new_functions_.push_back(statement.binding);
      Function& function = functions_[statement.binding];
      function.definition = std::move(statement);
      function.position = first_position + i;
    }

    std::multimap<size_t, core::Statement> placed;
    for (size_t i = 0; i < entry.statements.size(); ++i) {
      core::Statement& statement = entry.statements[i];
      if (!statement.value) continue;
      statement.value = copy(*statement.value);
      placed.emplace_hint(placed.end(), first_position + i, std::move(statement));
    }
    // Making one copy may ask for more.
    for (size_t i = 0; i < new_copies_.size(); ++i) {
      const auto [binding, number] = new_copies_[i];
      const Function& function = functions_.at(binding);
      const Copy wanted = function.copies[number];
      placed.emplace(function.position,
                     core::Statement{core::StatementKind::bind, function.definition.span, wanted.binding,
                                     copy_function(binding, *function.definition.value, wanted.key)});
    }

    entry.statements.clear();
    for (auto& [position, statement] : placed) entry.statements.push_back(std::move(statement));
    return entry;
  }

  void commit() {
    new_copies_.clear();
    new_functions_.clear();
    new_deciding_.clear();
  }

  void rollback() {
    for (; !new_copies_.empty(); new_copies_.pop_back()) {
      Function& function = functions_.at(new_copies_.back().first);
      function.by_key.erase(function.copies.back().key);
      function.copies.pop_back();
    }
    for (const BindingId binding : new_functions_) functions_.erase(binding);
    for (const Type variable : new_deciding_) deciding_.erase(variable);
    local_functions_.clear();
    assigned_.clear();
    commit();
  }

 private:
  static constexpr BindingId not_copied = UINT32_MAX;

  const Scheme& scheme(BindingId binding) const { return typing_.bindings[binding].scheme; }

  void mark_deciding(Type type) {
    type = store_.final_result(type);
    if (!store_.is_variable(type) || store_.level(type) != generic_level) return;
    if (deciding_.insert(type).second) new_deciding_.push_back(type);
  }

  /// One pass in source order is enough, as a function is complete before anything instantiates it.
  void find_deciding_variables(const Expr& expr) {
    ++source_nodes_;
    if (depends_on_type(expr)) mark_deciding(expr.index);
    if (expr.form == Form::variable && expr.index != 0) {
      const std::vector<Type>& quantified = scheme(expr.binding).quantified;
      for (uint32_t i = 0; i < quantified.size(); ++i) {
        if (deciding_.contains(quantified[i])) mark_deciding(expr.index + i);
      }
    }
    for (const ExprPtr& child : expr.children) find_deciding_variables(*child);
  }

  /// Of a type inside the copies being made.
  ItemHint items(Type type) {
    const auto found = assigned_.find(store_.final_result(type));
    return found != assigned_.end() ? found->second : item_hint(store_, type);
  }

  /// The first copy of a binding site keeps its id.
  BindingId fresh_binding(BindingId original) {
    if (original >= renamed_.size()) renamed_.resize(original + 1, not_copied);
    if (renamed_[original] == not_copied) return renamed_[original] = original;
    bindings_.push_back(core::Binding(bindings_[original]));
    return renamed_[original] = static_cast<BindingId>(bindings_.size() - 1);
  }

  BindingId current_binding(BindingId original) const {
    return original < renamed_.size() && renamed_[original] != not_copied ? renamed_[original] : original;
  }

  Key key_of(const Expr& use) {
    const std::vector<Type>& quantified = scheme(use.binding).quantified;
    Key key(quantified.size(), ItemHint::unknown);
    for (uint32_t i = 0; i < quantified.size(); ++i) {
      if (!deciding_.contains(quantified[i])) continue;
      key[i] = items(use.index != 0 ? use.index + i : quantified[i]);
      if (key[i] == ItemHint::boolean) key[i] = ItemHint::integer;
    }
    return key;
  }

  BindingId resolve_use(const Expr& use) {
    const bool is_local = bindings_[use.binding].kind == core::BindingKind::local;
    auto& functions = is_local ? local_functions_ : functions_;
    const auto found = functions.find(use.binding);
    if (found == functions.end()) return current_binding(use.binding);

    Function& function = found->second;
    const auto [place, is_new] = function.by_key.try_emplace(key_of(use));
    if (is_new) {
      place->second = fresh_binding(use.binding);
      function.copies.push_back({place->first, place->second});
      if (!is_local) new_copies_.emplace_back(use.binding, function.copies.size() - 1);
      if (is_local && function.copies.size() > max_local_copies) refuse(use.span);
    }
    return place->second;
  }

  [[noreturn]] static void refuse(Span span) {
    throw Failure({.code = "too-complex",
                   .message = "this function is needed for too many combinations of Int and Float",
                   .span = span,
                   .hints = {"fix the types of some of its numbers, with Float literals or `f_loat`"}});
  }

  ExprPtr copy_function(BindingId binding, const Expr& lambda, const Key& key) {
    const std::vector<Type>& quantified = scheme(binding).quantified;
    for (size_t i = 0; i < key.size(); ++i) {
      if (key[i] != ItemHint::unknown) assigned_[quantified[i]] = key[i];
    }
    ExprPtr made = copy(lambda);
    for (const Type variable : quantified) assigned_.erase(variable);
    return made;
  }

  /// The rest of the body goes first, as it says which copies are needed.
  ExprPtr copy_local_function(const Expr& let) {
    const Function& function = local_functions_[let.binding];
    ExprPtr rest = copy(*let.children[1]);
    for (size_t i = 0; i < function.copies.size(); ++i) {
      const Copy wanted = function.copies[i];
      ExprPtr node = without_children(let);
      node->binding = wanted.binding;
      node->children.push_back(copy_function(let.binding, *let.children[0], wanted.key));
      node->children.push_back(std::move(rest));
      rest = std::move(node);
    }
    local_functions_.erase(let.binding);
    return rest;
  }

  ExprPtr copy(const Expr& expr) {
    if (nodes_left_-- == 0) refuse(expr.span);
    if (expr.form == Form::let && defines_function(bindings_[expr.binding], *expr.children[0])) {
      return copy_local_function(expr);
    }
    ExprPtr node = without_children(expr);
    switch (expr.form) {
      case Form::literal:
        if (depends_on_type(expr) && items(expr.index) == ItemHint::real) {
          node->literal = static_cast<double>(std::get<int64_t>(expr.literal));
        }
        break;
      case Form::builtin:
        if (depends_on_type(expr)) node->result_hint = items(expr.index);
        break;
      case Form::axes: node->count = store_.arrows(expr.index); break;
      case Form::variable: node->binding = resolve_use(expr); break;
      case Form::assign: node->binding = current_binding(expr.binding); break;
      case Form::lambda:
      case Form::let: node->binding = fresh_binding(expr.binding); break;
      default: break;
    }
    for (const ExprPtr& child : expr.children) node->children.push_back(copy(*child));
    return node;
  }

  core::Bindings& bindings_;
  Typing& typing_;
  Store& store_;

  std::unordered_map<BindingId, Function> functions_;
  std::unordered_set<Type> deciding_;  ///< The quantified variables whose item type changes the code.
  std::vector<BindingId> renamed_;     ///< The newest copy of each binding site.
  size_t statements_seen_ = 0;
  size_t source_nodes_ = 0;

  // Since the last commit.
  std::vector<BindingId> new_functions_;
  std::vector<std::pair<BindingId, size_t>> new_copies_;
  std::vector<Type> new_deciding_;

  // While copying.
  std::unordered_map<BindingId, Function> local_functions_;
  std::unordered_map<Type, ItemHint> assigned_;
  size_t nodes_left_ = 0;
};

Specialiser::Specialiser(core::Bindings& bindings, Typing& typing)
    : state_(std::make_unique<State>(bindings, typing)) {}
Specialiser::~Specialiser() = default;

core::Program Specialiser::run(core::Program entry) { return state_->run(std::move(entry)); }
void Specialiser::commit() { state_->commit(); }
void Specialiser::rollback() { state_->rollback(); }

}  // namespace xetal::types
