#include "ir/xir/views.h"

#include <numeric>

namespace xetal::xir {

NodeId slice(Builder& builder, NodeId array, size_t axis, int64_t first, int64_t length) {
  Shape shape = builder[array].shape;
  shape[axis] = length;
  std::vector<AxisMap> axes = identity_axes(shape.size());
  axes[axis].offset = first;
  return builder.view(array, std::move(shape), std::move(axes));
}

NodeId cell(Builder& builder, NodeId array, size_t axis, int64_t position) {
  Shape shape = builder[array].shape;
  std::vector<AxisMap> axes = identity_axes(shape.size());
  axes[axis].offset = position;
  shape.erase(shape.begin() + axis);
  for (AxisMap& map : axes) map.strides.erase(map.strides.begin() + axis);
  return builder.view(array, std::move(shape), std::move(axes));
}

NodeId reverse(Builder& builder, NodeId array, size_t axis) {
  Shape shape = builder[array].shape;
  std::vector<AxisMap> axes = identity_axes(shape.size());
  axes[axis].offset = shape[axis] - 1;
  axes[axis].strides[axis] = -1;
  return builder.view(array, std::move(shape), std::move(axes));
}

NodeId permute(Builder& builder, NodeId array, std::span<const int64_t> places) {
  Shape shape(places.size());
  std::vector<AxisMap> axes(places.size(), {0, std::vector<int64_t>(places.size())});
  for (size_t from = 0; from < places.size(); ++from) {
    shape[places[from]] = builder[array].shape[from];
    axes[from].strides[places[from]] = 1;
  }
  return builder.view(array, std::move(shape), std::move(axes));
}

NodeId move_axis(Builder& builder, NodeId array, size_t from, size_t to) {
  if (from == to) return array;
  std::vector<int64_t> places(builder[array].rank());
  std::iota(places.begin(), places.end(), 0);
  places.erase(places.begin() + to);
  places.insert(places.begin() + from, static_cast<int64_t>(to));
  return permute(builder, array, places);
}

NodeId insert_axis(Builder& builder, NodeId array, size_t axis, int64_t length) {
  Shape shape = builder[array].shape;
  std::vector<AxisMap> axes = identity_axes(shape.size());
  shape.insert(shape.begin() + axis, length);
  for (AxisMap& map : axes) map.strides.insert(map.strides.begin() + axis, 0);
  return builder.view(array, std::move(shape), std::move(axes));
}

NodeId ravel(Builder& builder, NodeId array) { return builder.reshape(array, {builder[array].items()}); }

NodeId as_array(Builder& builder, NodeId array) {
  return builder[array].rank() > 0 ? array : builder.broadcast(array, {1});
}

}  // namespace xetal::xir
