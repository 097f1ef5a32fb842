#include "lang/types/generalise.h"

#include <unordered_set>

namespace xetal::types {
namespace {

using TypeSet = std::unordered_set<Type>;

bool is_function(const core::Statement& statement, const core::Bindings& bindings) {
  if (statement.kind == core::StatementKind::print) return statement.value->form == core::Form::lambda;
  return statement.kind == core::StatementKind::bind &&
         defines_function(bindings[statement.binding], *statement.value);
}

/// No caller can choose a variable that only the result holds, if it is a count or is never produced.
void decide_result(Store& store, Type type) {
  TypeSet in_arguments;
  for (type = store.resolve(type); store.tag(type) == Tag::function; type = store.part(type, 1)) {
    for (const Type variable : store.variables(store.part(type, 0))) in_arguments.insert(variable);
  }
  constexpr Classes count = class_num | class_truthy;
  for (const Type variable : store.variables(type)) {
    if (store.level(variable) == shared_level || in_arguments.contains(variable)) continue;
    const Classes classes = store.classes(variable);
    if ((classes & count) == count) {
      store.settle(variable, Tag::integer);
    } else if (classes == 0 && store.level(variable) != generic_level) {
      store.set_classes(variable, class_never);
    }
  }
}

/// The variables that are truth values and nothing more, bare or inside boxes and tuples.
void find_conditions(Store& store, Type type, TypeSet& found) {
  if (store.is_variable(type)) {
    if ((store.classes(type) & (class_truthy | class_num | class_ord)) == class_truthy) found.insert(type);
  } else if (store.tag(type) == Tag::box || store.tag(type) == Tag::tuple) {
    for (uint32_t i = 0; i < store.part_count(type); ++i) find_conditions(store, store.part(type, i), found);
  }
}

void apply_default(Store& store, Type variable) {
  const Classes classes = store.classes(variable);
  if ((classes & class_num) != 0) {
    store.settle(variable, Tag::integer);
  } else if ((classes & class_truthy) != 0) {
    store.settle(variable, (classes & class_ord) != 0 ? Tag::integer : Tag::boolean);
  }
}

/// A value may be generalised only where no choice of type changes it: a condition is the same as a Bool and
/// as an Int, and a Never is not there at all.
Scheme close_value(const OpenStatement& open, const core::Bindings& bindings, Store& store) {
  const core::Statement& statement = *open.statement;
  const core::Binding* binding =
      statement.kind == core::StatementKind::print ? nullptr : &bindings[statement.binding];
  const bool is_constant = binding == nullptr || !binding->is_mutable;
  const std::vector<Type> variables = store.variables(open.type);

  TypeSet conditions;
  if (binding != nullptr && is_constant && binding->kind == core::BindingKind::top_level) {
    find_conditions(store, store.resolve(open.type), conditions);
  }
  Scheme scheme{open.type, {}};
  for (const Type variable : variables) {
    const bool is_never = is_constant && store.classes(variable) == class_never;
    if (store.level(variable) != shared_level && (is_never || conditions.contains(variable))) {
      store.set_level(variable, generic_level);
      scheme.quantified.push_back(variable);
    } else if (store.level(variable) != generic_level) {
      store.set_level(variable, shared_level);
    }
  }
  for (Type made = open.first_made; made < open.end_made; ++made) {
    const Type type = store.resolve(made);
    if (store.is_variable(type) && store.level(type) != generic_level) apply_default(store, type);
  }
  return scheme;
}

}  // namespace

Scheme generalise(Store& store, Type type, Level level) {
  Scheme scheme{type, store.variables(type)};
  std::erase_if(scheme.quantified, [&](Type variable) { return store.level(variable) <= level; });
  for (const Type variable : scheme.quantified) store.set_level(variable, generic_level);
  return scheme;
}

void close_group(std::span<const OpenStatement> group, const core::Bindings& bindings, Typing& typing) {
  Store& store = typing.store;
  const auto record = [&](const OpenStatement& open, Scheme scheme) {
    if (open.statement->kind != core::StatementKind::bind) return;
    typing.bindings[open.statement->binding].scheme = std::move(scheme);
  };

  // A value is computed once, so a function of its group cannot be generic in a type that they share.
  TypeSet held;
  for (const OpenStatement& open : group) {
    if (group.size() == 1 || open.statement->kind == core::StatementKind::print) continue;
    if (is_function(*open.statement, bindings)) continue;
    for (const Type variable : store.variables(open.type)) held.insert(variable);
  }
  for (const OpenStatement& open : group) {
    if (!is_function(*open.statement, bindings)) continue;
    if (!held.empty()) {
      for (const Type variable : store.variables(open.type)) {
        if (held.contains(variable)) store.set_level(variable, shared_level);
      }
    }
    decide_result(store, open.type);
    record(open, generalise(store, open.type, shared_level));
  }
  for (const OpenStatement& open : group) {
    if (!is_function(*open.statement, bindings)) record(open, close_value(open, bindings, store));
  }
}

void close_entry(Store& store) {
  for (Type made = store.committed_size(); made < store.size(); ++made) {
    const Type type = store.resolve(made);
    if (store.is_variable(type) && store.level(type) == shared_level &&
        (store.classes(type) & class_num) != 0) {
      store.settle(type, Tag::integer);
    }
  }
}

}  // namespace xetal::types
