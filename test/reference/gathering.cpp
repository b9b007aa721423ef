// The operators that move elements to or from the places that indices or a condition name.
#include "reference/call.hpp"
#include "reference/element.hpp"

namespace winnow::reference {
namespace {

// The shape of a result, and for each of its elements a row-major index into the data.
struct Places {
  Shape shape;
  std::vector<int64_t> indices;
};

Shape part(const Shape& shape, int64_t begin, int64_t end) {
  return {shape.begin() + begin, shape.begin() + end};
}

Shape joined(Shape first, const Shape& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

int64_t index_at(const Array& indices, int64_t place, int64_t length) {
  const int64_t index = to_integer(indices.dtype(), indices.bits(place)).value_or(length);
  require(index >= -length && index < length, "an index is out of range");
  return index < 0 ? index + length : index;
}

Places slices_along(const Shape& data, const Array& indices, int64_t axis) {
  const Lines lines(data, axis);
  const Shape outer = part(data, 0, lines.axis);
  const Shape inner = data.empty() ? data : part(data, lines.axis + 1, std::ssize(data));
  Shape chosen;
  for (int64_t i = 0; i < indices.count(); ++i)
    chosen.push_back(index_at(indices, i, lines.length));
  Places places{joined(joined(outer, indices.shape()), inner), {}};
  for (int64_t block = 0; block < product(outer); ++block) {
    for (const int64_t index : chosen) {
      for (int64_t i = 0; i < lines.inner; ++i) {
        places.indices.push_back((block * lines.length + index) * lines.inner + i);
      }
    }
  }
  return places;
}

Places elements_along(const Shape& data, const Array& indices, int64_t axis) {
  const Lines lines(data, axis);
  const Shape& shape = indices.shape();
  require(shape.size() == data.size(), "the ranks differ");
  for (int i = 0; i < indices.rank(); ++i) {
    require(i == lines.axis || shape[i] <= data[i], "the indices are too long");
  }
  Places places{shape, {}};
  for (int64_t place = 0, count = indices.count(); place < count; ++place) {
    const int64_t index = index_at(indices, place, lines.length);
    int64_t flat = 0;
    int64_t rest = place;
    int64_t stride = 1;
    for (int i = indices.rank() - 1; i >= 0; rest /= shape[i], stride *= data[i], --i) {
      flat += (i == lines.axis ? index : rest % shape[i]) * stride;
    }
    places.indices.push_back(flat);
  }
  return places;
}

Places slices_at(const Shape& data, const Array& indices, int64_t batch_dims) {
  require(batch_dims >= 0 && batch_dims < indices.rank(), "batch_dims is out of range");
  const int64_t depth = indices.shape().back();
  require(batch_dims + depth <= std::ssize(data), "there are too many coordinates");
  const Shape batch = part(data, 0, batch_dims);
  require(batch == part(indices.shape(), 0, batch_dims), "the batches differ");
  const Shape outer = part(indices.shape(), 0, indices.rank() - 1);
  const Shape slice = part(data, batch_dims + depth, std::ssize(data));
  Places places{joined(outer, slice), {}};
  for (int64_t place = 0, size = product(slice); place < product(outer); ++place) {
    int64_t flat = place / (product(outer) / product(batch));
    for (int64_t i = 0; i < depth; ++i) {
      const int64_t length = data[batch_dims + i];
      flat = flat * length + index_at(indices, place * depth + i, length);
    }
    for (int64_t i = 0; i < size; ++i) places.indices.push_back(flat * size + i);
  }
  return places;
}

Arrays gathered(const Array& data, const Places& places) {
  Array y = new_output(data.dtype(), places.shape);
  int64_t next = 0;
  for (const int64_t index : places.indices) y.set_bits(next++, data.bits(index));
  return {std::move(y)};
}

// The nearest float of a 16-bit type; of two, the even one.
uint64_t rounded(winnow_dtype dtype, double value) {
  if (winnow_dtype_size(dtype) == 2 && std::isfinite(value) && value != 0) {
    const int least_exponent = dtype == WINNOW_FLOAT16 ? -14 : -126;
    const int unit = std::max(std::ilogb(value), least_exponent) - fraction_bits(dtype);
    value = std::ldexp(std::nearbyint(std::ldexp(value, -unit)), unit);
    if (std::ilogb(value) > 1 - least_exponent) value *= HUGE_VAL;
  }
  return from_double(dtype, std::isnan(value) ? std::nan("") : value);
}

uint64_t reduced(const std::string& reduction, winnow_dtype dtype, uint64_t held, uint64_t update) {
  if (reduction == "none") return update;
  const bool adds = reduction == "add";
  if (dtype == WINNOW_BOOL || reduction == "max" || reduction == "min") {
    const Value old(dtype, held);
    const Value next(dtype, update);
    if (old.is_nan() || next.is_nan()) return old.is_nan() ? held : update;
    return (adds || reduction == "max" ? old < next : next < old) ? update : held;
  }
  if (!is_float(dtype)) return adds ? held + update : held * update;
  const double a = to_double(dtype, held);
  const double b = to_double(dtype, update);
  return rounded(dtype, adds ? a + b : a * b);
}

Arrays scattered(const Call& call, const Places& places) {
  Array y = call.inputs[0];
  const Array& updates = call.inputs[2];
  require(updates.shape() == places.shape, "the updates have the wrong shape");
  const std::string reduction = call.text("reduction", "none");
  int64_t next = 0;
  for (const int64_t index : places.indices) {
    y.set_bits(index, reduced(reduction, y.dtype(), y.bits(index), updates.bits(next++)));
  }
  return {std::move(y)};
}

Shape places_not_zero(const Array& x) {
  Shape places;
  const Value zero(x.dtype(), 0);
  for (int64_t i = 0, count = x.count(); i < count; ++i) {
    if (!(Value(x.dtype(), x.bits(i)) == zero)) places.push_back(i);
  }
  return places;
}

}  // namespace

Arrays gather(const Call& call) {
  const Array& data = call.inputs[0];
  return gathered(data, slices_along(data.shape(), call.inputs[1], call.integer("axis", 0)));
}

Arrays gather_elements(const Call& call) {
  const Array& data = call.inputs[0];
  return gathered(data, elements_along(data.shape(), call.inputs[1], call.integer("axis", 0)));
}

Arrays gather_nd(const Call& call) {
  const Array& data = call.inputs[0];
  return gathered(data, slices_at(data.shape(), call.inputs[1], call.integer("batch_dims", 0)));
}

Arrays scatter_elements(const Call& call) {
  const int64_t axis = call.integer("axis", 0);
  return scattered(call, elements_along(call.inputs[0].shape(), call.inputs[1], axis));
}

Arrays scatter_nd(const Call& call) {
  return scattered(call, slices_at(call.inputs[0].shape(), call.inputs[1], 0));
}

Arrays compress(const Call& call) {
  const Array& x = call.inputs[0];
  require(call.inputs[1].rank() == 1, "the condition is not a list");
  const Shape places = places_not_zero(call.inputs[1]);
  Array indices(WINNOW_INT64, {std::ssize(places)});
  for (int64_t i = 0; i < std::ssize(places); ++i) indices.set_bits(i, places[i]);
  const bool flattens = call.attribute("axis").kind == WINNOW_ATTRIBUTE_NONE;
  return gathered(
      x, slices_along(flattens ? Shape{x.count()} : x.shape(), indices, call.integer("axis", 0)));
}

Arrays non_zero(const Call& call) {
  const Array& x = call.inputs[0];
  winnow_dtype dtype = call.index_type(1);
  for (const int64_t length : x.shape()) dtype = call.index_type(length);
  const Shape places = places_not_zero(x);
  const int64_t count = std::ssize(places);
  Array coordinates = new_output(dtype, {x.rank(), count});
  for (int64_t i = 0; i < count; ++i) {
    int64_t rest = places[i];
    for (int axis = x.rank() - 1; axis >= 0; rest /= x.shape()[axis--]) {
      coordinates.set_bits(axis * count + i, from_integer(dtype, rest % x.shape()[axis]));
    }
  }
  return {std::move(coordinates)};
}

Arrays ravel_index(const Call& call) {
  const Array& coordinates = call.inputs[0];
  const Shape dims = call.list_parameter("dims", 1);
  require(coordinates.rank() > 0 && coordinates.shape()[0] == std::ssize(dims), "wrong dims");
  Array indices(WINNOW_INT64, part(coordinates.shape(), 1, coordinates.rank()));
  int64_t size = 1;
  int64_t next = 0;
  for (const int64_t length : dims) {
    require(length >= 1 && size <= INT64_MAX / length, "a dimension is out of range");
    size *= length;
    for (int64_t i = 0, count = indices.count(); i < count; ++i) {
      const int64_t value = to_integer(coordinates.dtype(), coordinates.bits(next++)).value_or(-1);
      require(value >= 0 && value < length, "a coordinate is out of range");
      indices.set_bits(i, indices.bits(i) * length + value);
    }
  }
  return {std::move(indices)};
}

Arrays hardmax(const Call& call) {
  const Array& x = call.inputs[0];
  const Lines lines(x.shape(), call.integer("axis", -1));
  Array y(x.dtype(), x.shape());
  if (x.count() == 0) return {y};
  const Array best = arg_max(call)[0];
  for (int64_t line = 0; line < lines.count; ++line) {
    y.set_bits(lines.index(line, static_cast<int64_t>(best.bits(line))),
               from_integer(x.dtype(), 1));
  }
  return {std::move(y)};
}

}  // namespace winnow::reference
