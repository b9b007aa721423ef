#include "reference/numbers.hpp"

#include <algorithm>

namespace winnow::reference {

Wide wide(winnow_dtype dtype, uint64_t bits) {
  return dtype == WINNOW_UINT64 ? Wide{bits} : Wide{to_integer(dtype, bits).value_or(0)};
}

uint64_t nearest(winnow_dtype dtype, double value) {
  if (winnow_dtype_size(dtype) > 2 || !std::isfinite(value) || value == 0) {
    return from_double(dtype, value);
  }
  const int least_exponent = dtype == WINNOW_FLOAT16 ? -14 : -126;
  const int place = std::max(std::ilogb(value), least_exponent) - fraction_bits(dtype);
  return from_double(dtype, std::ldexp(std::nearbyint(std::ldexp(value, -place)), place));
}

int64_t broadcast_index(const Shape& part, const Shape& whole, int64_t index) {
  int64_t result = 0;
  int64_t stride = 1;
  for (size_t back = 1; back <= part.size(); ++back) {
    const int64_t length = whole[whole.size() - back];
    if (part[part.size() - back] != 1) result += index % length * stride;
    stride *= part[part.size() - back];
    index /= length;
  }
  return result;
}

uint64_t better(winnow_dtype dtype, bool largest, uint64_t first, uint64_t second) {
  const Value a(dtype, first);
  const Value b(dtype, second);
  return !a.is_nan() && (b.is_nan() || (largest ? a < b : b < a)) ? second : first;
}

Arrays map(const Call& call, winnow_dtype dtype,
           const std::function<uint64_t(const Elements&)>& function) {
  Shape shape;
  for (const Array& input : call.inputs) {
    while (shape.size() < input.shape().size()) shape.insert(shape.begin(), 1);
    auto length = shape.end() - input.rank();
    for (const int64_t own : input.shape()) {
      require(own == 1 || *length == 1 || own == *length, "the shapes do not broadcast");
      if (own != 1) *length = own;
      ++length;
    }
  }
  Array y = new_output(dtype, shape);
  Elements elements(call.inputs.size());
  for (int64_t i = 0, count = y.count(); i < count; ++i) {
    for (size_t input = 0; input < elements.size(); ++input) {
      const Array& x = call.inputs[input];
      if (call.has_input(input)) elements[input] = x.bits(broadcast_index(x.shape(), shape, i));
    }
    y.set_bits(i, function(elements));
  }
  return {y};
}

}  // namespace winnow::reference
