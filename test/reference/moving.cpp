// The glue that makes views or moves elements: each output element names where it comes from.
#include <algorithm>
#include <functional>
#include <numeric>

#include "reference/call.hpp"

namespace winnow::reference {
namespace {

uint64_t bits_at(const Array& x, const Shape& position) {
  int64_t index = 0;
  for (size_t axis = 0; axis < position.size(); ++axis)
    index = index * x.shape()[axis] + position[axis];
  return x.bits(index);
}

Array tabulate(winnow_dtype dtype, const Shape& shape, const std::function<uint64_t(Shape)>& bits) {
  Array result = new_output(dtype, shape);
  Shape position(shape.size());
  for (int64_t index = 0, count = result.count(); index < count; ++index) {
    result.set_bits(index, bits(position));
    for (size_t axis = shape.size(); axis-- > 0 && ++position[axis] == shape[axis];)
      position[axis] = 0;
  }
  return result;
}

size_t axis_of(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  require(axis >= -count && axis < count, "an axis is out of range");
  return static_cast<size_t>(axis < 0 ? axis + count : axis);
}

Shape first_axes(size_t count) {
  Shape axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Array value_of(const Call& call) {
  return Array(*static_cast<const winnow_tensor*>(call.attribute("value").data));
}

int64_t floor_mod(int64_t a, int64_t b) { return (a % b + b) % b; }

}  // namespace

Arrays transpose(const Call& call) {
  const Array& x = call.inputs[0];
  const Shape axes = first_axes(x.shape().size());
  const Shape perm = call.list_or("perm", 1, {axes.rbegin(), axes.rend()});
  Shape shape;
  for (const int64_t axis : perm) shape.push_back(x.shape()[axis_of(axis, perm.size())]);
  return {tabulate(x.dtype(), shape, [&](const Shape& position) {
    Shape source(perm.size());
    for (size_t i = 0; i < perm.size(); ++i) source[axis_of(perm[i], perm.size())] = position[i];
    return bits_at(x, source);
  })};
}

Arrays slice(const Call& call) {
  const Array& x = call.inputs[0];
  const Shape starts = call.list_parameter("starts", 1);
  const Shape ends = call.list_parameter("ends", 2);
  const Shape axes = call.list_or("axes", 3, first_axes(starts.size()));
  const Shape steps = call.list_or("steps", 4, Shape(starts.size(), 1));
  std::vector<Shape> taken;
  for (const int64_t length : x.shape()) {
    taken.emplace_back(length);
    std::iota(taken.back().begin(), taken.back().end(), 0);
  }
  for (size_t i = 0; i < starts.size(); ++i) {
    Shape& indices = taken[axis_of(axes[i], taken.size())];
    const int64_t length = std::ssize(indices);
    const bool forward = steps[i] > 0;
    const int64_t start = std::max<int64_t>(starts[i] < 0 ? starts[i] + length : starts[i], 0);
    const int64_t end = ends[i] < 0 ? ends[i] + length : ends[i];
    const int64_t first = forward ? start : std::min(start, length - 1);
    std::erase_if(indices, [&](int64_t index) {
      const bool inside = forward ? index >= first && index < end : index <= first && index > end;
      return !inside || (index - first) % steps[i] != 0;
    });
    if (!forward) std::reverse(indices.begin(), indices.end());
  }
  Shape shape;
  for (const Shape& indices : taken) shape.push_back(std::ssize(indices));
  return {tabulate(x.dtype(), shape, [&](Shape position) {
    for (size_t axis = 0; axis < shape.size(); ++axis)
      position[axis] = taken[axis][static_cast<size_t>(position[axis])];
    return bits_at(x, position);
  })};
}

Arrays split(const Call& call) {
  const Array& x = call.inputs[0];
  const int64_t axis = call.integer("axis", 0);
  const int64_t length = x.shape()[axis_of(axis, x.shape().size())];
  const Shape lengths = call.list_or("split", 1, {});
  const int64_t parts = call.integer("num_outputs", static_cast<int64_t>(call.output_count));
  Arrays outputs;
  for (int64_t begin = 0; outputs.size() < call.output_count;) {
    const int64_t end = begin + (lengths.empty() ? length / parts + (length % parts != 0)
                                                 : lengths[outputs.size()]);
    outputs.push_back(slice({{{"starts", {begin}}, {"ends", {end}}, {"axes", {axis}}}, {x}})[0]);
    begin = end;
  }
  return outputs;
}

Arrays constant(const Call& call) { return {value_of(call)}; }

Arrays constant_of_shape(const Call& call) {
  const bool has_value = call.attribute("value").kind != WINNOW_ATTRIBUTE_NONE;
  const Array value = has_value ? value_of(call) : Array(WINNOW_FLOAT32, {});
  return {tabulate(value.dtype(), call.list_parameter("shape", 0),
                   [&](const Shape&) { return value.bits(0); })};
}

Arrays shape_of(const Call& call) {
  const Array& x = call.inputs[0];
  const Array all =
      tabulate(WINNOW_INT64, {x.rank()}, [&](const Shape& at) { return x.shape()[at[0]]; });
  return slice(
      {{{"starts", {call.integer("start", 0)}}, {"ends", {call.integer("end", x.rank())}}}, {all}});
}

Arrays size_of(const Call& call) {
  return {tabulate(WINNOW_INT64, {}, [&](const Shape&) { return call.inputs[0].count(); })};
}

Arrays trilu(const Call& call) {
  Array y = call.inputs[0];
  require(y.rank() >= 2, "x is no matrix");
  require(!call.has_input(1) || call.inputs[1].count() == 1, "k is no single value");
  const double k = call.has_input(1) ? number_at(call.inputs[1], 0) : 0;
  const bool upper = call.integer("upper", 1) != 0;
  const int64_t rows = y.shape()[y.rank() - 2];
  const int64_t columns = y.shape().back();
  for (int64_t i = 0, count = y.count(); i < count; ++i) {
    const int64_t diagonal = i % columns - i / columns % rows;
    if (upper ? static_cast<double>(diagonal) < k : static_cast<double>(diagonal) > k)
      y.set_bits(i, 0);
  }
  return {y};
}

Arrays expand(const Call& call) {
  const Array& x = call.inputs[0];
  Shape shape = call.list_parameter("shape", 1);
  while (shape.size() < x.shape().size()) shape.insert(shape.begin(), 1);
  const size_t added = shape.size() - x.shape().size();
  for (size_t axis = added; axis < shape.size(); ++axis) {
    const int64_t length = x.shape()[axis - added];
    require(length == 1 || shape[axis] == 1 || shape[axis] == length, "the shapes don't match");
    if (length != 1) shape[axis] = length;
  }
  return {tabulate(x.dtype(), shape, [&](Shape position) {
    position.erase(position.begin(), position.begin() + static_cast<ptrdiff_t>(added));
    for (size_t axis = 0; axis < position.size(); ++axis) position[axis] %= x.shape()[axis];
    return bits_at(x, position);
  })};
}

Arrays tile(const Call& call) {
  const Array& x = call.inputs[0];
  Shape shape = call.list_parameter("repeats", 1);
  for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] *= x.shape()[axis];
  return {tabulate(x.dtype(), shape, [&](Shape position) {
    for (size_t axis = 0; axis < shape.size(); ++axis) position[axis] %= x.shape()[axis];
    return bits_at(x, position);
  })};
}

Arrays concat(const Call& call) {
  Shape shape = call.inputs[0].shape();
  const size_t axis = axis_of(call.integer("axis", 0), shape.size());
  shape[axis] = 0;
  for (const Array& part : call.inputs) shape[axis] += part.shape()[axis];
  return {tabulate(call.inputs[0].dtype(), shape, [&](Shape position) {
    const Array* part = call.inputs.data();
    for (; position[axis] >= part->shape()[axis]; ++part) position[axis] -= part->shape()[axis];
    return bits_at(*part, position);
  })};
}

Arrays pad(const Call& call) {
  const Array& x = call.inputs[0];
  const Shape given = call.list_parameter("pads", 1);
  const Shape axes = call.list_or("axes", 3, first_axes(x.shape().size()));
  const std::string mode = call.text("mode", "constant");
  const size_t rank = x.shape().size();
  Shape pads(2 * rank);
  for (size_t i = 0; i < axes.size(); ++i) {
    pads[axis_of(axes[i], rank)] = given[i];
    pads[rank + axis_of(axes[i], rank)] = given[axes.size() + i];
  }
  Shape shape = x.shape();
  Shape kept = x.shape();
  for (size_t axis = 0; axis < rank; ++axis) {
    shape[axis] += pads[axis] + pads[rank + axis];
    kept[axis] += std::min<int64_t>(pads[axis], 0) + std::min<int64_t>(pads[rank + axis], 0);
    require((mode == "constant" ? shape : kept)[axis] >= 0, "too much is removed");
  }
  require(mode == "constant" || product(kept) > 0 || product(shape) == 0,
          "nothing can be repeated");
  return {tabulate(x.dtype(), shape, [&](Shape position) -> uint64_t {
    for (size_t axis = 0; axis < rank; ++axis) {
      const int64_t length = kept[axis];
      int64_t index = position[axis] - std::max<int64_t>(pads[axis], 0);
      if (mode == "constant" && (index < 0 || index >= length))
        return call.has_input(2) ? call.inputs[2].bits(0) : 0;
      if (mode == "wrap") index = floor_mod(index, length);
      if (mode == "reflect" && length > 1) {
        index = length - 1 - std::abs(floor_mod(index, 2 * length - 2) - (length - 1));
      }
      position[axis] = std::clamp<int64_t>(index, 0, length - 1) - std::min<int64_t>(pads[axis], 0);
    }
    return bits_at(x, position);
  })};
}

}  // namespace winnow::reference
