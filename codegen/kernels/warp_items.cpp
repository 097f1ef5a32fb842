// Lays item-wise work out so that each access of a warp is to consecutive addresses.

#include <algorithm>

#include "codegen/kernels/warps.h"
#include "lang/values/cells.h"

namespace xetal::codegen {
namespace {

using kir::Value;
using xir::Node;
using xir::Op;

constexpr int tile_edge = 32;
/// One more than the edge, which puts the items of a column in different banks.
constexpr int tile_pitch = tile_edge + 1;
constexpr int64_t tile_bytes = int64_t{8} * tile_edge * tile_pitch;

/// Below this, more work-items are worth more than wider accesses.
constexpr int64_t min_paired_items = 1 << 14;
/// Past this work for an item, memory is not what a kernel waits for.
constexpr double max_paired_work = 160;

// ---- Transposes ----

/// Whether the node's rows are those of an array in memory.
bool follows_memory(const FusedGraph& fused, NodeId id, int depth = 4) {
  const Node& node = fused.graph[id];
  if (fused.fusion.placement[id] == xir::Placement::stored) return node.rank() > 0;
  const auto follows = [&](NodeId operand) { return follows_memory(fused, operand, depth - 1); };
  return depth > 0 && (node.op == Op::map || node.op == Op::select || node.op == Op::reshape) &&
         std::ranges::any_of(node.operands, follows);
}

/// The axis along which a view reads consecutive items, if its own rows go across those.
std::optional<size_t> consecutive_axis(const FusedGraph& fused, const Node& view) {
  const auto moves_along_rows = [](const xir::AxisMap& map) { return map.strides.back() != 0; };
  if (view.op != Op::view || view.rank() < 2 || view.shape.back() < tile_edge / 2 ||
      std::ranges::none_of(view.axes, moves_along_rows) || moves_along_rows(view.axes.back()) ||
      !follows_memory(fused, view.operands[0])) {
    return std::nullopt;
  }
  for (size_t axis = 0; axis < view.rank(); ++axis) {
    if (std::abs(view.axes.back().strides[axis]) == 1 && view.shape[axis] >= tile_edge / 2) return axis;
  }
  return std::nullopt;
}

struct Transposes {
  size_t axis = 0;
  std::vector<NodeId> views;
};

Transposes find_transposes(const FusedGraph& fused, const xir::Group& group) {
  Transposes found;
  for (const NodeId id : group.members) {
    if (fused.graph[id].shape != group.shape) continue;
    const std::optional<size_t> axis = consecutive_axis(fused, fused.graph[id]);
    const bool has_room = (std::ssize(found.views) + 1) * tile_bytes <= fused.schedule.device.shared_bytes;
    if (!axis || !has_room || (!found.views.empty() && *axis != found.axis)) continue;
    found.axis = *axis;
    found.views.push_back(id);
  }
  return found;
}

/// A group reads its tile of each view with the lanes down the view's consecutive axis, and then computes the
/// tile with the lanes along the last (Ruetsch and Micikevicius, 2009).
Grid for_each_in_tiles(Emitter& emitter, const Transposes& transposes, const PositionBody& body) {
  KernelWriter& out = emitter.out;
  const Shape& shape = emitter.group.shape;
  const int64_t rows = shape[transposes.axis], columns = shape.back();
  Shape others(shape.begin(), shape.end() - 1);
  others[transposes.axis] = 1;
  const int rows_a_turn = warp_group_size(emitter.schedule) / tile_edge;
  const auto group_id = [&](int dimension) { return out.position(kir::Op::group_id, dimension); };

  const auto for_tile = [&](bool lanes_go_down,
                            const std::function<void(const Position&, const Index&)>& visit) {
    const auto turn = [&](Value first) {
      Value down = out.add(first, out.position(kir::Op::local_id, 1));
      Value across = out.position(kir::Op::local_id, 0);
      if (lanes_go_down) std::swap(down, across);
      const Value row = out.add(out.mul(group_id(1), out.integer(tile_edge)), down);
      const Value column = out.add(out.mul(group_id(0), out.integer(tile_edge)), across);
      emitter.branch(
          out.bit_and(out.lt(row, out.argument(rows)), out.lt(column, out.argument(columns))), [&] {
            Position position =
                emitter.indices.unflatten(emitter.index_of(group_id(2), {0, item_count(others) - 1}), others);
            position[transposes.axis] = emitter.index_of(row, {0, rows - 1});
            position.push_back(emitter.index_of(column, {0, columns - 1}));
            visit(position, emitter.index_of(out.add(out.mul(down, out.integer(tile_pitch)), across),
                                             {0, tile_edge * tile_pitch - 1}));
          });
    };
    out.loop(out.integer(0), out.integer(tile_edge), turn, rows_a_turn);
  };

  std::vector<std::pair<NodeId, Source>> tiles;
  for (const NodeId id : transposes.views) {
    const kir::Scalar item = storage_type(emitter.fused.graph[id].item);
    tiles.push_back({id,
                     {.kind = Source::Kind::memory,
                      .memory = out.array(kir::Space::shared, item, tile_edge * tile_pitch)}});
  }
  for_tile(true, [&](const Position& position, const Index& slot) {
    for (const auto& [id, tile] : tiles) emitter.store(tile, slot, emitter.item(id, position));
  });
  out.barrier();
  for_tile(false, [&](const Position& position, const Index& slot) {
    for (const auto& [id, tile] : tiles)
      emitter.remember(emitter.top(), id, position, emitter.load(tile, emitter.fused.graph[id].item, slot));
    body(position);
  });
  return {{ceil_div(columns, tile_edge), ceil_div(rows, tile_edge), item_count(others)},
          {tile_edge, rows_a_turn, 1}};
}

// ---- Pairs ----

/// Whether every array is read at the very place at which the results are written.
bool suits_pairs(const FusedGraph& fused, const xir::Group& group) {
  const int64_t count = item_count(group.shape);
  const auto keeps_places = [&](NodeId id) {
    const Node& node = fused.graph[id];
    if (node.op == Op::view || node.op == Op::reshape) {
      const int64_t source_items = fused.graph[node.operands[0]].items();
      return source_items == 1 || (node.op == Op::reshape && source_items == count);
    }
    return node.op == Op::map || node.op == Op::select || node.op == Op::check || node.op == Op::constant ||
           node.op == Op::argument || (node.op == Op::iota && group.shape.size() == 1 && node.rank() == 1);
  };
  return count >= min_paired_items && group.work <= max_paired_work * static_cast<double>(count) &&
         std::ranges::all_of(group.members, keeps_places);
}

/// A pair's loads come first and its stores last, with no branch between the two of either, so that the back
/// end can join them.
Grid for_each_in_pairs(Emitter& emitter, const PositionBody& body) {
  KernelWriter& out = emitter.out;
  const xir::Group& group = emitter.group;
  const int64_t count = item_count(group.shape);
  const Value first = out.mul(out.global_id(), out.integer(2));
  const Value end = out.argument(count);
  const auto pair = [&] {
    const Index own = emitter.index_of(first, {0, count - 2});
    const Index places[] = {own, emitter.indices.sum(own, {1})};
    for (const std::vector<NodeId>* nodes : {&group.reads, &group.checks, &group.stores}) {
      for (const NodeId id : *nodes) {
        const Node& node = emitter.fused.graph[id];
        if (node.items() != count) continue;
        for (const Index& place : places) emitter.item(id, emitter.indices.unflatten(place, node.shape));
      }
    }
    for (const Index& place : places) body(emitter.indices.unflatten(place, group.shape));
  };
  emitter.branch(out.lt(out.add(first, out.integer(1)), end), pair, [&] {
    emitter.branch(out.lt(first, end), [&] {
      body(emitter.indices.unflatten(emitter.index_of(first, {0, count - 1}), group.shape));
    });
  });
  const int group_size = emitter.schedule.group_size;
  return {{ceil_div(count, int64_t{2} * group_size), 1, 1}, {group_size, 1, 1}};
}

}  // namespace

Grid for_each_coalesced(Emitter& emitter, const Sharing& sharing, const PositionBody& body) {
  if (emitter.schedule.device.warp_size > 0) {
    if (suits_pairs(emitter.fused, emitter.group)) return for_each_in_pairs(emitter, body);
    const Transposes transposes = find_transposes(emitter.fused, emitter.group);
    if (!transposes.views.empty()) return for_each_in_tiles(emitter, transposes, body);
  }
  return for_each_position(emitter, emitter.group.shape, sharing, body);
}

}  // namespace xetal::codegen
