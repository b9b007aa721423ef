#include "base/dtype.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace winnow::internal {
namespace {

// Rounds once, to nearest even, into a 16-bit format with `fraction_bits` bits after the point.
uint16_t round_to_16_bits(double value, int fraction_bits) {
  const auto bits = std::bit_cast<uint64_t>(value);
  const auto sign = static_cast<uint16_t>(bits >> 48 & 0x8000);
  const uint64_t infinity = 0x7FFFU >> fraction_bits << fraction_bits;
  if (std::isnan(value)) return static_cast<uint16_t>(sign | infinity | 1U << (fraction_bits - 1));

  const int bias = (1 << (14 - fraction_bits)) - 1;
  const int exponent = static_cast<int>(bits >> 52 & 0x7FF) - 1023 + bias;
  const int dropped = 52 - fraction_bits + std::max(0, 1 - exponent);
  if (dropped > 53) return sign;
  const uint64_t significand = (bits & ((uint64_t{1} << 52) - 1)) | uint64_t{1} << 52;
  const uint64_t half = uint64_t{1} << (dropped - 1);
  const uint64_t rounded = (significand + half - 1 + (significand >> dropped & 1)) >> dropped;
  // The significand's leading one adds the last 1 to the exponent, and a carry adds another.
  const uint64_t magnitude = (static_cast<uint64_t>(std::max(exponent - 1, 0)) << fraction_bits);
  return static_cast<uint16_t>(sign | std::min(magnitude + rounded, infinity));
}

}  // namespace

const char* dtype_name(DType dtype) {
  static constexpr const char* kNames[] = {"none",   "float64", "float32", "float16", "bfloat16",
                                           "int8",   "int16",   "int32",   "int64",   "uint8",
                                           "uint16", "uint32",  "uint64",  "bool"};
  return dtype == WINNOW_NONE || is_element_type(dtype) ? kNames[dtype] : "unknown";
}

float float16_to_float(uint16_t bits) {
  const uint32_t sign = static_cast<uint32_t>(bits & 0x8000) << 16;
  const uint32_t magnitude = bits & 0x7FFFU;
  if (magnitude >= 0x7C00) return std::bit_cast<float>(sign | 0x7F800000 | magnitude << 13);
  if (magnitude >= 0x400) return std::bit_cast<float>(sign | ((magnitude << 13) + (112U << 23)));
  const float subnormal = static_cast<float>(magnitude) * 0x1p-24F;
  return std::bit_cast<float>(sign | std::bit_cast<uint32_t>(subnormal));
}

double load_real(DType dtype, const void* source) {
  switch (dtype) {
    case WINNOW_FLOAT64:
      return load<double>(source);
    case WINNOW_FLOAT32:
      return load<float>(source);
    case WINNOW_FLOAT16:
      return float16_to_float(load<uint16_t>(source));
    case WINNOW_BFLOAT16:
      return std::bit_cast<float>(static_cast<uint32_t>(load<uint16_t>(source)) << 16);
    case WINNOW_UINT64:
      return static_cast<double>(load<uint64_t>(source));
    default:
      return static_cast<double>(load_integer(dtype, source));
  }
}

int64_t load_integer(DType dtype, const void* source) {
  switch (dtype) {
    case WINNOW_INT8:
      return load<int8_t>(source);
    case WINNOW_INT16:
      return load<int16_t>(source);
    case WINNOW_INT32:
      return load<int32_t>(source);
    case WINNOW_INT64:
      return load<int64_t>(source);
    case WINNOW_UINT8:
      return load<uint8_t>(source);
    case WINNOW_UINT16:
      return load<uint16_t>(source);
    case WINNOW_UINT32:
      return load<uint32_t>(source);
    case WINNOW_UINT64:
      return static_cast<int64_t>(std::min<uint64_t>(load<uint64_t>(source), INT64_MAX));
    case WINNOW_BOOL:
      return load<uint8_t>(source) != 0 ? 1 : 0;
    default:
      break;
  }
  const double value = load_real(dtype, source);
  if (std::isnan(value)) return 0;
  return value >= 0x1p63 ? INT64_MAX : static_cast<int64_t>(std::max(value, -0x1p63));
}

void store_real(double value, DType dtype, void* target) {
  switch (dtype) {
    case WINNOW_FLOAT64:
      return store(value, target);
    case WINNOW_FLOAT32:
      return store(static_cast<float>(value), target);
    default:
      return store(round_to_16_bits(value, dtype == WINNOW_FLOAT16 ? 10 : 7), target);
  }
}

void store_one(DType dtype, void* target) {
  if (is_float(dtype)) return store_real(1, dtype, target);
  with_width(element_size(dtype), [&]<class Bits>(Bits) { store(Bits{1}, target); });
}

bool holds_integer(DType dtype, int64_t value) {
  if (dtype == WINNOW_BOOL) return value == 0 || value == 1;
  const int bits = 8 * element_size(dtype);
  if (is_signed_integer(dtype)) return value >> (bits - 1) == value >> 63;
  return value >= 0 && (bits == 64 || value >> bits == 0);
}

}  // namespace winnow::internal
