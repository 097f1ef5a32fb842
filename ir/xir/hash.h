#pragma once

#include "ir/kir/hash.h"
#include "ir/xir/graph.h"

namespace xetal::xir {

/// Covers everything that a plan depends on, and so not the source spans.
kir::Hash hash(const Graph& graph);

/// Covers the ops and how they are joined, but no extent or constant.
uint64_t hash_structure(const Graph& graph);

constexpr uint64_t mix(uint64_t state, uint64_t word) {
  const uint64_t product = (state + 0x9e3779b97f4a7c15 + word * 0xd6e8feb86659fd93) * 0xbf58476d1ce4e5b9;
  return product ^ (product >> 29);
}

}  // namespace xetal::xir
