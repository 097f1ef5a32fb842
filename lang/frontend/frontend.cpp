#include "lang/frontend/frontend.h"

#include <array>
#include <string_view>
#include <unordered_map>

#include "lang/diagnostics/source_map.h"
#include "lang/frontend/run_macro.h"
#include "lang/frontend/stdlib.h"
#include "lang/macros/loader.h"
#include "lang/types/infer.h"
#include "lang/types/specialise.h"
#include "lang/types/spelling.h"

namespace xetal {
namespace {

/// A line of the listing, or the erasure of a name.
struct Item {
  std::string name;
  std::optional<types::Type> type;  ///< None if the checker was skipped.
  Span statement;
  bool erased = false;
};

types::Type type_of(core::ItemHint items, types::Store& store) {
  using types::Tag;
  switch (items) {
    case core::ItemHint::boolean: return types::base(Tag::boolean);
    case core::ItemHint::integer: return types::base(Tag::integer);
    case core::ItemHint::real: return types::base(Tag::real);
    case core::ItemHint::character: return types::base(Tag::character);
    case core::ItemHint::box: return store.compound(Tag::box, std::array{types::base(Tag::character)});
    case core::ItemHint::unknown: break;
  }
  internal_error("a declared variable needs a type");
}

}  // namespace

struct Frontend::State {
  explicit State(FrontendOptions options)
      : untyped(options.untyped),
        loader(sources, bindings,
               {.interactive = options.interactive,
                .allow_rebind = options.allow_rebind,
                .cfg = std::move(options.cfg),
                .builtin_library = standard_library,
                .run_macro = run_macro}) {}

  CheckedEntry check(uint32_t file) {
    LoadedEntry loaded = loader.load(file);
    CheckedEntry entry{.warnings = std::move(loaded.warnings), .is_library = loaded.is_library};
    std::vector<types::Type> statement_types;
    if (!untyped) statement_types = types::infer(loaded.program, bindings, typing);

    for (ListedItem& listed : loaded.listing) {
      Item& item = items.emplace_back(Item{.name = std::move(listed.name), .statement = listed.span});
      if (untyped) continue;
      item.type = statement_types[listed.statement];
      if (item.name.empty()) entry.last_result = types::item_hint(typing.store, *item.type);
    }
    for (std::string& name : loaded.erased) items.push_back({.name = std::move(name), .erased = true});

    entry.program = untyped ? std::move(loaded.program) : specialiser.run(std::move(loaded.program));
    entry.program.main_file = file;
    return entry;
  }

  TypedItem spell(const Item& item) {
    return {item.name, item.type ? types::spell_scheme(typing.store, *item.type) : "?", item.statement};
  }

  bool untyped;
  SourceMap sources;
  core::Bindings bindings;
  Loader loader;
  types::Typing typing;
  types::Specialiser specialiser{bindings, typing};

  std::vector<Item> items;  ///< Of every entry.
  size_t committed_items = 0;
  size_t last_entry_items = 0;  ///< Where those of the entry last checked begin.
};

Frontend::Frontend(FrontendOptions options) : state_(std::make_unique<State>(std::move(options))) {}
Frontend::~Frontend() = default;

SourceMap& Frontend::sources() { return state_->sources; }
const core::Bindings& Frontend::bindings() const { return state_->bindings; }

core::BindingId Frontend::declare(const std::string& name, core::ItemHint items) {
  const core::BindingId binding = state_->loader.declare(name);
  const types::Type type = type_of(items, state_->typing.store);
  state_->typing.bindings.resize(state_->bindings.size());
  state_->typing.bindings[binding] = {.known = true, .scheme = {type, {}}};
  state_->items.push_back({.name = name, .type = type});
  commit();
  return binding;
}

CheckedEntry Frontend::check(std::string name, std::string text, const std::string& folder) {
  commit();
  state_->last_entry_items = state_->items.size();
  try {
    return state_->check(state_->sources.add(std::move(name), std::move(text), folder));
  } catch (...) {
    rollback();
    throw;
  }
}

void Frontend::commit() {
  state_->loader.commit();
  state_->typing.commit();
  state_->specialiser.commit();
  state_->committed_items = state_->items.size();
}

void Frontend::rollback() {
  state_->loader.rollback();
  state_->typing.rollback();
  state_->specialiser.rollback();
  state_->items.resize(state_->committed_items);
}

std::string Frontend::expand(std::string name, std::string text, const std::string& folder) {
  commit();
  return state_->loader.expand(state_->sources.add(std::move(name), std::move(text), folder));
}

std::vector<TypedItem> Frontend::listing() const {
  std::vector<TypedItem> lines;
  for (size_t i = state_->last_entry_items; i < state_->items.size(); ++i) {
    if (!state_->items[i].erased) lines.push_back(state_->spell(state_->items[i]));
  }
  return lines;
}

std::vector<TypedItem> Frontend::definitions() const {
  std::vector<const Item*> newest;
  std::unordered_map<std::string_view, size_t> places;
  for (const Item& item : state_->items) {
    if (item.name.empty()) continue;
    const auto [place, is_new] = places.try_emplace(item.name, newest.size());
    if (is_new) newest.push_back(nullptr);
    newest[place->second] = &item;
  }
  std::vector<TypedItem> lines;
  for (const Item* item : newest) {
    if (!item->erased) lines.push_back(state_->spell(*item));
  }
  return lines;
}

}  // namespace xetal
