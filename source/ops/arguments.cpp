#include "ops/arguments.hpp"

#include "core/stored_tensor.hpp"

namespace winnow::internal {
namespace {

[[noreturn]] void reject_missing(const char* name) {
  reject("%s is missing; give it as an attribute or as an input", name);
}

// load_integer saturates, and a message must not quote a value that the caller never gave.
int64_t load_parameter(const Tensor& input, int64_t index, const char* name) {
  const std::byte* element = input.element(index);
  const double real = load_real(input.dtype, element);
  const bool fits = input.dtype == WINNOW_UINT64 ? load<int64_t>(element) >= 0
                    : is_float(input.dtype)      ? real >= -0x1p63 && real < 0x1p63
                                                 : true;
  if (!fits) reject("%s = %g is not a 64-bit integer", name, real);
  return load_integer(input.dtype, element);
}

}  // namespace

int checked_axis(int64_t axis, int rank) {
  const int axes = std::max(rank, 1);
  if (axis < -axes || axis >= axes) {
    reject("axis = %" PRId64 " is out of range for rank %d; it must lie in [%d, %d]", axis, rank,
           -axes, axes - 1);
  }
  return static_cast<int>(axis < 0 ? axis + axes : axis);
}

int64_t nonempty_axis_length(const Tensor& x, int axis) {
  const int64_t length = axis_length(x, axis);
  if (length == 0) {
    reject("axis %d of the shape %s is empty, so it has no element to choose", axis,
           describe(x.shape).c_str());
  }
  return length;
}

Shape reduced_shape(const Tensor& x, int axis, bool keepdims) {
  Shape shape = x.shape;
  if (x.rank() == 0) return shape;
  shape[axis] = 1;
  if (!keepdims) shape.erase(axis);
  return shape;
}

const Tensor& single_value(const Tensor& input, const char* name) {
  if (input.count() != 1) {
    reject("input %s must be a single value, but has the shape %s", name,
           describe(input.shape).c_str());
  }
  return input;
}

int64_t integer_parameter(const Call& call, size_t input, flatbuffers::Optional<int64_t> attribute,
                          const char* name) {
  if (call.has_input(input)) return load_parameter(single_value(call.input(input), name), 0, name);
  if (!attribute.has_value()) reject_missing(name);
  return *attribute;
}

Shape list_parameter(const Call& call, size_t input, const flatbuffers::Vector<int64_t>* attribute,
                     const char* name) {
  const Tensor& list = call.input(input);
  const bool given = call.has_input(input);
  if (!given && attribute == nullptr) reject_missing(name);
  if (given && list.rank() > 1) {
    reject("input %s must be a list, but has the shape %s", name, describe(list.shape).c_str());
  }
  const int64_t count = given ? list.count() : attribute->size();
  if (count > kMaxRank) {
    fail(WINNOW_LIMIT_EXCEEDED, "%s has %" PRId64 " entries, which exceeds the rank limit of %d",
         name, count, kMaxRank);
  }
  if (!given) return Shape(span_of(attribute));
  Shape values;
  for (int64_t i = 0; i < count; ++i) values.append(load_parameter(list, i, name));
  return values;
}

Shape checked_dims(const Shape& dims) {
  int64_t product = 1;
  for (const int64_t dimension : dims) {
    if (dimension < 1) reject("dims = %s has a dimension below 1", describe(dims).c_str());
    if (__builtin_mul_overflow(product, dimension, &product)) {
      reject("the product of dims = %s overflows int64", describe(dims).c_str());
    }
  }
  return dims;
}

DType checked_index_type(schema::IndexType type, int64_t length) {
  struct Choice {
    DType dtype;
    int64_t largest;
  };
  // In the order of the schema's enum.
  static constexpr Choice kChoices[] = {{WINNOW_INT64, INT64_MAX},
                                        {WINNOW_INT32, INT32_MAX},
                                        {WINNOW_UINT16, UINT16_MAX},
                                        {WINNOW_UINT8, UINT8_MAX},
                                        {WINNOW_FLOAT32, 1 << 24}};
  const Choice& choice = kChoices[static_cast<size_t>(type)];
  if (length - 1 > choice.largest) {
    reject("index_type = %s can't hold every index of %" PRId64 " elements",
           dtype_name(choice.dtype), length);
  }
  return choice.dtype;
}

}  // namespace winnow::internal
