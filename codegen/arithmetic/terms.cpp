#include "codegen/arithmetic/terms.h"

#include <vector>

#include "lang/diagnostics/diagnostic.h"

namespace xetal::codegen::terms {
namespace {

template <Scalar type, class Item>
Term<type> load_from(std::span<const Item> table, Int index) {
  kir::Builder& builder = builder_among({index.builder()});
  std::vector<int64_t> contents;
  contents.reserve(table.size());
  for (const Item item : table) contents.push_back(std::bit_cast<int64_t>(item));
  return {builder, builder.load(builder.table(type, contents), index.in(builder))};
}

}  // namespace

kir::Builder& builder_among(std::initializer_list<kir::Builder*> builders) {
  for (kir::Builder* builder : builders) {
    if (builder) return *builder;
  }
  internal_error("arithmetic: an op on literals alone belongs to no kernel");
}

Real lookup(std::span<const double> table, Int index) { return load_from<Scalar::f64>(table, index); }
Int lookup(std::span<const uint64_t> table, Int index) { return load_from<Scalar::i64>(table, index); }

}  // namespace xetal::codegen::terms
