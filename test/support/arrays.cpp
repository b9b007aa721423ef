#include "support/arrays.hpp"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <stdexcept>

namespace winnow::test {
namespace {

Array sized_for(winnow_dtype dtype, const Shape& shape, size_t count) {
  Array array(dtype, shape);
  if (array.count() != static_cast<int64_t>(count)) {
    throw std::logic_error("the test gives the wrong number of elements for " + describe(shape));
  }
  return array;
}

std::string describe_element(const Array& array, int64_t index) {
  const uint64_t bits = array.bits(index);
  if (reference::is_signed_integer(array.dtype())) {
    return std::to_string(*reference::to_integer(array.dtype(), bits));
  }
  if (!reference::is_float(array.dtype())) return std::to_string(bits);
  char text[64];
  std::snprintf(text, sizeof text, "%g (0x%" PRIx64 ")", reference::to_double(array.dtype(), bits),
                bits);
  return text;
}

}  // namespace

int64_t largest_integer(winnow_dtype dtype) {
  const size_t bits = 8 * winnow_dtype_size(dtype) - (reference::is_signed_integer(dtype) ? 1 : 0);
  return bits >= 63 ? INT64_MAX : (int64_t{1} << bits) - 1;
}

Array reals(winnow_dtype dtype, const Shape& shape, const std::vector<double>& values) {
  Array array = sized_for(dtype, shape, values.size());
  int64_t index = 0;
  for (const double value : values) array.set_bits(index++, reference::from_double(dtype, value));
  return array;
}

Array integers(winnow_dtype dtype, const Shape& shape, const std::vector<int64_t>& values) {
  Array array = sized_for(dtype, shape, values.size());
  int64_t index = 0;
  for (const int64_t value : values) array.set_bits(index++, reference::from_integer(dtype, value));
  return array;
}

Array float32s(const Shape& shape, const std::vector<double>& values) {
  return reals(WINNOW_FLOAT32, shape, values);
}

Array int32s(const Shape& shape, const std::vector<int64_t>& values) {
  return integers(WINNOW_INT32, shape, values);
}

Array int64s(const Shape& shape, const std::vector<int64_t>& values) {
  return integers(WINNOW_INT64, shape, values);
}

Array counting(const Shape& shape) {
  Array array(WINNOW_FLOAT32, shape);
  const int64_t count = array.count();
  for (int64_t i = 0; i < count; ++i) array.set_bits(i, reference::from_integer(array.dtype(), i));
  return array;
}

std::string describe(const Shape& shape) {
  std::string text;
  for (const int64_t dimension : shape) {
    text += (text.empty() ? "" : ", ") + std::to_string(dimension);
  }
  return '[' + text + ']';
}

std::string describe(const Array& array) {
  constexpr int64_t kMostShown = 24;
  if (array.dtype() == WINNOW_NONE) return "left out";
  std::string text = winnow_dtype_name(array.dtype()) + (' ' + describe(array.shape())) + " {";
  for (int64_t i = 0; i < std::min(array.count(), kMostShown); ++i) {
    text += (i == 0 ? "" : ", ") + describe_element(array, i);
  }
  return text + (array.count() > kMostShown ? ", ...}" : "}");
}

std::string describe(const Attributes& attributes) {
  std::string text;
  for (const Attribute& owned : attributes) {
    const winnow_attribute attribute = owned.get();
    text += std::string(" ") + attribute.name + "=";
    if (attribute.kind == WINNOW_ATTRIBUTE_STRING) {
      text += static_cast<const char*>(attribute.data);
    } else if (attribute.kind == WINNOW_ATTRIBUTE_INTS) {
      const auto* values = static_cast<const int64_t*>(attribute.data);
      text += describe(Shape(values, values + attribute.count));
    } else if (attribute.kind == WINNOW_ATTRIBUTE_FLOAT) {
      text += std::to_string(attribute.real);
    } else {
      text += std::to_string(attribute.integer);
    }
  }
  return text;
}

std::string first_difference(const winnow_tensor& actual, const Array& expected) {
  const Shape shape(actual.shape, actual.shape + actual.rank);
  if (actual.dtype != expected.dtype() || shape != expected.shape()) {
    return std::string("got ") + winnow_dtype_name(actual.dtype) + " " + describe(shape) +
           ", expected " + describe(expected);
  }
  if (actual.strides != nullptr) return "the result has strides";
  const std::vector<uint8_t>& bytes = expected.bytes();
  if (bytes.empty() || std::memcmp(actual.data, bytes.data(), bytes.size()) == 0) return {};
  const Array copy(actual);
  int64_t index = 0;
  while (copy.bits(index) == expected.bits(index)) ++index;
  return "element " + std::to_string(index) + " of " + describe(shape) + " is " +
         describe_element(copy, index) + ", expected " + describe_element(expected, index) +
         "\n  got      " + describe(copy) + "\n  expected " + describe(expected);
}

}  // namespace winnow::test
