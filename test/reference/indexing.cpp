// The operators that turn indices into something else.
#include "reference/call.hpp"
#include "reference/element.hpp"

namespace winnow::reference {
namespace {

uint64_t single_value(const Call& call, size_t input, uint64_t fallback) {
  if (!call.has_input(input)) return fallback;
  require(call.inputs[input].count() == 1, "not a single value");
  return call.inputs[input].bits(0);
}

}  // namespace

Arrays one_hot(const Call& call) {
  const Array& indices = call.inputs[0];
  const int64_t depth = call.parameter("depth", 1);
  require(depth >= 0, "the depth is negative");
  winnow_dtype dtype = WINNOW_FLOAT32;
  if (call.has_input(2)) dtype = call.inputs[2].dtype();
  if (call.has_input(3)) dtype = call.inputs[3].dtype();
  const uint64_t on = single_value(call, 2, from_integer(dtype, 1));
  const uint64_t off = single_value(call, 3, 0);
  const bool wraps = call.text("negative", "wrap") == "wrap";

  const int axis = Lines(Shape(indices.shape().size() + 1, 1), call.integer("axis", -1)).axis;
  Shape shape = indices.shape();
  shape.insert(shape.begin() + axis, depth);
  Array y = new_output(dtype, shape);
  const int64_t count = y.count();
  for (int64_t i = 0; i < count; ++i) y.set_bits(i, off);
  const Lines lines(shape, axis);
  for (int64_t line = 0; line < lines.count; ++line) {
    int64_t index = to_integer(indices.dtype(), indices.bits(line)).value_or(depth);
    if (index < 0 && wraps) index += depth;
    if (index >= 0 && index < depth) y.set_bits(lines.index(line, index), on);
  }
  return {std::move(y)};
}

Arrays unravel_index(const Call& call) {
  const Array& indices = call.inputs[0];
  const Shape dims = call.list_parameter("dims", 1);
  require(dims.size() <= WINNOW_MAX_RANK, "too many dimensions");
  int64_t size = 1;
  for (const int64_t dimension : dims) {
    require(dimension >= 1, "a dimension is below 1");
    require(size <= INT64_MAX / dimension, "the product is past int64");
    size *= dimension;
  }
  Shape shape = indices.shape();
  shape.insert(shape.begin(), std::ssize(dims));
  Array coordinates = new_output(indices.dtype(), shape);
  const int64_t count = indices.count();
  for (int64_t i = 0; i < count; ++i) {
    int64_t rest = to_integer(indices.dtype(), indices.bits(i)).value_or(-1);
    require(rest >= 0 && rest < size, "an index is out of range");
    for (int64_t axis = std::ssize(dims) - 1; axis >= 0; --axis) {
      coordinates.set_bits(axis * count + i, static_cast<uint64_t>(rest % dims[axis]));
      rest /= dims[axis];
    }
  }
  return {std::move(coordinates)};
}

}  // namespace winnow::reference
