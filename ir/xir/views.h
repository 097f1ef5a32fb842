#pragma once

#include "ir/xir/builder.h"

/// The common views, by name.
namespace xetal::xir {

NodeId slice(Builder& builder, NodeId array, size_t axis, int64_t first, int64_t length);
/// The slice at one position, without its axis.
NodeId cell(Builder& builder, NodeId array, size_t axis, int64_t position);
NodeId reverse(Builder& builder, NodeId array, size_t axis);
/// Axis i of the array becomes axis `places[i]` of the result.
NodeId permute(Builder& builder, NodeId array, std::span<const int64_t> places);
/// Moves one axis to another place, the rest keeping their order.
NodeId move_axis(Builder& builder, NodeId array, size_t from, size_t to);
/// Repeats the array along a new axis.
NodeId insert_axis(Builder& builder, NodeId array, size_t axis, int64_t length);
NodeId ravel(Builder& builder, NodeId array);
/// An array as it is, and a scalar as a vector of one item.
NodeId as_array(Builder& builder, NodeId array);

}  // namespace xetal::xir
