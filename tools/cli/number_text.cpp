#include "number_text.hpp"

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

namespace winnow::cli {
namespace {

template <typename T>
T load(const void* data, std::size_t index) {
  T value;
  std::memcpy(&value, static_cast<const char*>(data) + index * sizeof value, sizeof value);
  return value;
}

// A 16-bit float format. The standard library prints none of them before C++23.
struct NarrowFloat {
  int fraction_bits;
  int bias;

  int infinity() const { return (2 * bias + 1) << fraction_bits; }
  // The bits of infinity give the number that would follow the largest finite one.
  double magnitude(int bits) const {
    const int exponent = bits >> fraction_bits;
    const int fraction = bits & ((1 << fraction_bits) - 1);
    if (exponent == 0) return std::ldexp(fraction, 1 - bias - fraction_bits);
    return std::ldexp(fraction + (1 << fraction_bits), exponent - bias - fraction_bits);
  }
};

constexpr NarrowFloat kFloat16 = {10, 15};
constexpr NarrowFloat kBfloat16 = {7, 127};

double round_to_digits(double value, int digits) {
  char text[32];
  std::snprintf(text, sizeof text, "%.*e", digits - 1, value);
  return std::strtod(text, nullptr);
}

// The decimal of fewest digits that rounds to the positive, finite number with these bits.
double shortest_decimal(NarrowFloat format, int bits) {
  const double value = format.magnitude(bits);
  const double low = (format.magnitude(bits - 1) + value) / 2;
  const double high = (format.magnitude(bits + 1) + value) / 2;
  const bool wins_ties = bits % 2 == 0;
  for (int digits = 1;; ++digits) {
    // At a power of two the interval is lopsided, and may hold only the decimal nearest its middle.
    for (const double aim : {value, (low + high) / 2}) {
      const double decimal = round_to_digits(aim, digits);
      if (wins_ties ? low <= decimal && decimal <= high : low < decimal && decimal < high) {
        return decimal;
      }
    }
  }
}

std::string format_narrow_float(NarrowFloat format, std::uint16_t bits) {
  const std::string sign = bits & 0x8000 ? "-" : "";
  const int magnitude = bits & 0x7fff;
  if (magnitude > format.infinity()) return "nan";
  if (magnitude == format.infinity()) return sign + "inf";
  return sign + format_number(magnitude == 0 ? 0.0 : shortest_decimal(format, magnitude));
}

}  // namespace

std::string format_element(winnow_dtype dtype, const void* data, std::size_t index) {
  switch (dtype) {
    case WINNOW_FLOAT64:
      return format_number(load<double>(data, index));
    case WINNOW_FLOAT32:
      return format_number(load<float>(data, index));
    case WINNOW_FLOAT16:
      return format_narrow_float(kFloat16, load<std::uint16_t>(data, index));
    case WINNOW_BFLOAT16:
      return format_narrow_float(kBfloat16, load<std::uint16_t>(data, index));
    case WINNOW_INT8:
      return format_number(load<std::int8_t>(data, index));
    case WINNOW_INT16:
      return format_number(load<std::int16_t>(data, index));
    case WINNOW_INT32:
      return format_number(load<std::int32_t>(data, index));
    case WINNOW_INT64:
      return format_number(load<std::int64_t>(data, index));
    case WINNOW_UINT8:
      return format_number(load<std::uint8_t>(data, index));
    case WINNOW_UINT16:
      return format_number(load<std::uint16_t>(data, index));
    case WINNOW_UINT32:
      return format_number(load<std::uint32_t>(data, index));
    case WINNOW_UINT64:
      return format_number(load<std::uint64_t>(data, index));
    case WINNOW_BOOL:
      return load<std::uint8_t>(data, index) != 0 ? "true" : "false";
    default:
      throw std::runtime_error("cannot print elements of dtype " + std::to_string(dtype));
  }
}

}  // namespace winnow::cli
