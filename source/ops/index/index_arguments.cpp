#include "ops/index/index_arguments.hpp"

#include "parallel/polling.hpp"

namespace winnow::internal {
namespace {

IndexUse use_of(const Tensor& data, const Tensor& indices, int first_axis) {
  IndexUse use;
  use.nest.dtype = data.dtype;
  use.nest.index_type = indices.dtype;
  use.first_axis = first_axis;
  return use;
}

IndexUse use_along(const Tensor& data, const Tensor& indices, int64_t signed_axis) {
  const int axis = checked_axis(signed_axis, data.rank());
  IndexUse use = use_of(data, indices, axis);
  use.nest.add_coordinate(axis_length(data, axis), data.rank() == 0 ? 0 : data.strides[axis]);
  return use;
}

[[noreturn]] void reject_shapes(const Tensor& data, const Tensor& indices, const char* problem) {
  reject("the shape %s of indices does not suit the shape %s of data: %s",
         describe(indices.shape).c_str(), describe(data.shape).c_str(), problem);
}

}  // namespace

void IndexUse::check(const Tensor& indices, const Executor& executor) const {
  // Along a broadcast axis the first position stands for all.
  Tensor distinct = indices;
  for (int axis = 0; axis < indices.rank(); ++axis) {
    if (indices.strides[axis] == 0 && axis != coordinate_axis) {
      distinct.shape[axis] = std::min<int64_t>(indices.shape[axis], 1);
    }
  }
  Progress progress(executor);
  for (int64_t i = 0, count = distinct.count(); i < count; ++i) {
    progress.advance();
    Shape position = distinct.shape;
    int64_t rest = i;
    for (int axis = position.rank() - 1; axis >= 0; rest /= distinct.shape[axis--]) {
      position[axis] = rest % distinct.shape[axis];
    }
    const int coordinate = coordinate_axis < 0 ? 0 : static_cast<int>(position[coordinate_axis]);
    const int64_t length = nest.lengths[coordinate];
    const std::byte* element = distinct.element(i);
    const int64_t index = load_integer(indices.dtype, element);
    if (index < length && index >= (nest.wraps ? -length : 0)) continue;
    const Message value = describe_integer(indices.dtype, element);
    reject("%s%s = %s is out of range for the %" PRId64 " elements of axis %d", name,
           position.rank() == 0 ? "" : describe(position).c_str(), value.c_str(), length,
           first_axis + coordinate);
  }
}

IndexUse slices_along(const Tensor& data, const Tensor& indices, int64_t axis) {
  IndexUse use = use_along(data, indices, axis);
  use.nest.add_plain_axes(data, 0, use.first_axis);
  for (int i = 0; i < indices.rank(); ++i)
    use.nest.add_axis(indices.shape[i], 0, indices.strides[i]);
  use.nest.add_plain_axes(data, use.first_axis + 1, data.rank());
  return use;
}

IndexUse elements_along(const Tensor& data, const Tensor& indices, int64_t axis) {
  IndexUse use = use_along(data, indices, axis);
  if (indices.rank() != data.rank()) reject_shapes(data, indices, "their ranks differ");
  for (int i = 0; i < data.rank(); ++i) {
    const bool is_indexed = i == use.first_axis;
    if (!is_indexed && indices.shape[i] > data.shape[i]) {
      reject_shapes(data, indices, "it may be longer only along the indexed axis");
    }
    use.nest.add_axis(indices.shape[i], is_indexed ? 0 : data.strides[i], indices.strides[i]);
  }
  return use;
}

IndexUse slices_at(const Tensor& data, const Tensor& indices, int64_t batch_dims) {
  const int last = indices.rank() - 1;
  if (last < 0) reject_shapes(data, indices, "it needs a last axis that lists coordinates");
  if (const int most = std::min(last, data.rank()); batch_dims < 0 || batch_dims > most) {
    reject("batch_dims = %" PRId64 " is out of range for these ranks; it must lie in [0, %d]",
           batch_dims, most);
  }
  const auto batch = static_cast<int>(batch_dims);
  if (indices.shape[last] > data.rank() - batch) {
    reject_shapes(data, indices, "it lists more coordinates than there are axes to index");
  }
  IndexUse use = use_of(data, indices, batch);
  use.coordinate_axis = last;
  use.nest.coordinate_stride = indices.strides[last];
  for (int i = 0; i < last; ++i) {
    if (i < batch && indices.shape[i] != data.shape[i]) {
      reject_shapes(data, indices, "their batch dimensions differ");
    }
    use.nest.add_axis(indices.shape[i], i < batch ? data.strides[i] : 0, indices.strides[i]);
  }
  const int slice_axis = batch + static_cast<int>(indices.shape[last]);
  for (int i = batch; i < slice_axis; ++i) use.nest.add_coordinate(data.shape[i], data.strides[i]);
  use.nest.add_plain_axes(data, slice_axis, data.rank());
  return use;
}

}  // namespace winnow::internal
