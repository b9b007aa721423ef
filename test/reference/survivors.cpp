// The operators with which the optimiser filters early and evaluates late.
#include <utility>

#include "reference/call.hpp"

namespace winnow::reference {
namespace {

int64_t product_of(const Shape& shape) {
  int64_t product = 1;
  for (const int64_t length : shape) product *= length;
  return product;
}

Shape coordinates_of(int64_t index, const Shape& shape) {
  Shape coordinates(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis])
    coordinates[axis] = index % shape[axis];
  return coordinates;
}

int64_t index_of(const Shape& coordinates, const Shape& shape) {
  int64_t index = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    index = index * shape[axis] + coordinates[axis];
  return index;
}

Shape axes_of(const Call& call) {
  Shape axes = call.list_or("axes", SIZE_MAX, {});
  for (int64_t& axis : axes) axis += axis < 0 ? std::ssize(call.inputs[0].shape()) : 0;
  return axes;
}

int64_t integer_at(const Array& array, int64_t index) {
  return array.item_size() == 4 ? static_cast<int32_t>(array.bits(index))
                                : static_cast<int64_t>(array.bits(index));
}

Array list_of(const Shape& numbers) {
  Array list(WINNOW_INT64, {std::ssize(numbers)});
  for (size_t i = 0; i < numbers.size(); ++i)
    list.set_bits(static_cast<int64_t>(i), static_cast<uint64_t>(numbers[i]));
  return list;
}

}  // namespace

Arrays any_not_below(const Call& call) {
  const Array& x = call.inputs[0];
  const Array threshold = reshape({{{"shape", Shape{}}}, {call.inputs[1]}})[0];
  const Array below = run("Less", {}, {x, threshold})[0];
  const Shape axes = axes_of(call);
  Shape shape = x.shape();
  for (const int64_t axis : axes) shape[axis] = 1;
  Array y = new_output(WINNOW_BOOL, shape);
  for (int64_t i = 0; i < x.count(); ++i) {
    Shape coordinates = coordinates_of(i, x.shape());
    for (const int64_t axis : axes) coordinates[axis] = 0;
    if (below.bits(i) == 0) y.set_bits(index_of(coordinates, shape), 1);
  }
  return {y};
}

Arrays gather_flat(const Call& call) {
  const Array& x = call.inputs[0];
  const Array& indices = call.inputs[1];
  const Shape axes = axes_of(call);
  Shape shape = x.shape();
  Shape dims;
  for (const int64_t axis : axes)
    dims.push_back(std::exchange(shape[axis], axis == axes[0] ? indices.count() : 1));
  for (int64_t i = 0; i < indices.count(); ++i) {
    require(integer_at(indices, i) >= 0 && integer_at(indices, i) < product_of(dims),
            "an index is out of range");
  }
  Array y = new_output(x.dtype(), shape);
  for (int64_t i = 0; i < y.count(); ++i) {
    Shape coordinates = coordinates_of(i, shape);
    const Shape selected = coordinates_of(integer_at(indices, coordinates[axes[0]]), dims);
    for (size_t j = 0; j < axes.size(); ++j) coordinates[axes[j]] = selected[j];
    y.set_bits(i, x.bits(index_of(coordinates, x.shape())));
  }
  return {y};
}

Arrays map_indices(const Call& call) {
  const Array& indices = call.inputs[0];
  const Shape dims = call.list_parameter("dims", SIZE_MAX);
  const Shape strides = call.list_parameter("strides", SIZE_MAX);
  const bool lists_coordinates = call.integer("coordinates", 0) != 0;
  Shape shape = indices.shape();
  if (lists_coordinates) {
    require(!shape.empty() && shape.back() == std::ssize(dims), "the last axis does not fit");
    shape.pop_back();
  }
  const auto wrapped = [&](int64_t place, int64_t length) {
    const int64_t index = integer_at(indices, place);
    require(index >= -length && index < length, "an index is out of range");
    return index < 0 ? index + length : index;
  };
  Shape results;
  for (int64_t i = 0; i < product_of(shape); ++i) {
    auto result = static_cast<uint64_t>(call.integer("offset", 0));
    const Shape own = lists_coordinates ? dims : coordinates_of(wrapped(i, product_of(dims)), dims);
    for (int64_t axis = 0; axis < std::ssize(dims); ++axis) {
      const int64_t coordinate =
          lists_coordinates ? wrapped(i * std::ssize(dims) + axis, dims[axis]) : own[axis];
      result += static_cast<uint64_t>(coordinate) * static_cast<uint64_t>(strides[axis]);
    }
    results.push_back(static_cast<int64_t>(result));
  }
  return {list_of(results)};
}

Arrays partition_indices(const Call& call) {
  const Array& indices = call.inputs[0];
  const Shape lengths = call.list_parameter("lengths", SIZE_MAX);
  int64_t period = 0;
  for (const int64_t length : lengths) period += length;
  Shape order(static_cast<size_t>(indices.count()));
  Arrays outputs(1);
  int64_t begin = 0;
  int64_t placed = 0;
  for (const int64_t length : lengths) {
    Shape part;
    for (int64_t i = 0; i < indices.count(); ++i) {
      const int64_t index = integer_at(indices, i);
      require(index >= 0, "an index is negative");
      if (index % period < begin || index % period >= begin + length) continue;
      part.push_back(index / period * length + (index % period - begin));
      order[i] = placed++;
    }
    outputs.push_back(list_of(part));
    begin += length;
  }
  outputs[0] = list_of(order);
  return outputs;
}

}  // namespace winnow::reference
