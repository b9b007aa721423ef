// The operators that give the same elements another shape.
#include <algorithm>

#include "reference/call.hpp"

namespace winnow::reference {
namespace {

Arrays in_shape(const Array& x, const Shape& shape) {
  require(shape.size() <= WINNOW_MAX_RANK, "the rank is past the limit");
  const int rank = static_cast<int>(shape.size());
  return {Array({x.bytes().data(), x.dtype(), rank, shape.data(), nullptr})};
}

bool names_axis(const Shape& axes, int64_t axis, int64_t rank) {
  return std::any_of(axes.begin(), axes.end(),
                     [&](int64_t named) { return named == axis || named == axis - rank; });
}

}  // namespace

Arrays identity(const Call& call) { return {call.inputs[0]}; }

Arrays flatten(const Call& call) {
  const Shape& shape = call.inputs[0].shape();
  const int64_t axis = call.integer("axis", 1);
  const auto middle = (axis < 0 ? shape.end() : shape.begin()) + axis;
  return in_shape(call.inputs[0],
                  {product({shape.begin(), middle}), product({middle, shape.end()})});
}

Arrays squeeze(const Call& call) {
  const Array& x = call.inputs[0];
  const Shape axes = call.list_or("axes", 1, {});
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const bool goes = axes.empty() ? x.shape()[axis] == 1 : names_axis(axes, axis, x.rank());
    if (!goes) shape.push_back(x.shape()[axis]);
  }
  return in_shape(x, shape);
}

Arrays unsqueeze(const Call& call) {
  const Shape axes = call.list_parameter("axes", 1);
  Shape shape = call.inputs[0].shape();
  const int64_t rank = std::ssize(shape) + std::ssize(axes);
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (names_axis(axes, axis, rank)) shape.insert(shape.begin() + axis, 1);
  }
  return in_shape(call.inputs[0], shape);
}

Arrays reshape(const Call& call) {
  const Array& x = call.inputs[0];
  Shape shape = call.list_parameter("shape", 1);
  const auto rest = std::find(shape.begin(), shape.end(), -1);
  if (rest != shape.end()) *rest = 1;
  int64_t known = 1;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    require(shape[axis] >= 0, "a dimension is negative");
    if (shape[axis] == 0 && call.integer("allowzero", 0) == 0) {
      require(axis < x.shape().size(), "there is no dimension to copy");
      shape[axis] = x.shape()[axis];
    }
    require(!__builtin_mul_overflow(known, shape[axis], &known), "the size overflows");
  }
  if (rest != shape.end()) {
    require(known != 0, "the rest could be anything");
    *rest = x.count() / known;
  }
  require(product(shape) == x.count(), "the sizes differ");
  return in_shape(x, shape);
}

}  // namespace winnow::reference
