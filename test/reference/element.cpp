#include "reference/element.hpp"

#include <bit>

namespace winnow::reference {
namespace {

double half_to_double(uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10) & 31;
  const auto fraction = static_cast<double>(bits & 1023);
  double size = (1024 + fraction) * (1 << exponent) * 0x1p-25;
  if (exponent == 0) size = fraction * 0x1p-24;
  if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
  return (bits & 0x8000) != 0 ? -size : size;
}

uint64_t half_from_double(double value) {
  const uint64_t sign = std::signbit(value) ? 0x8000 : 0;
  const double size = std::fabs(value);
  if (std::isnan(value)) return sign | 0x7e00;
  if (size >= 0x1p16) return sign | 0x7c00;
  if (size < 0x1p-14) return sign | static_cast<uint64_t>(size * 0x1p24);
  // Keeps 10 of the 52 bits of the fraction, and moves the exponent's bias from 1023 to 15.
  return sign | ((std::bit_cast<uint64_t>(size) >> 42) - ((1023 - 15) << 10));
}

int64_t signed_value(winnow_dtype dtype, uint64_t bits) {
  if (dtype == WINNOW_INT8) return static_cast<int8_t>(bits);
  if (dtype == WINNOW_INT16) return static_cast<int16_t>(bits);
  if (dtype == WINNOW_INT32) return static_cast<int32_t>(bits);
  return dtype == WINNOW_BOOL ? bits != 0 : static_cast<int64_t>(bits);
}

}  // namespace

bool is_float(winnow_dtype dtype) { return dtype >= WINNOW_FLOAT64 && dtype <= WINNOW_BFLOAT16; }

bool is_signed_integer(winnow_dtype dtype) { return dtype >= WINNOW_INT8 && dtype <= WINNOW_INT64; }

int fraction_bits(winnow_dtype dtype) {
  if (dtype == WINNOW_FLOAT64) return 52;
  if (dtype == WINNOW_FLOAT32) return 23;
  return dtype == WINNOW_FLOAT16 ? 10 : 7;
}

double to_double(winnow_dtype dtype, uint64_t bits) {
  if (dtype == WINNOW_FLOAT64) return std::bit_cast<double>(bits);
  if (dtype == WINNOW_FLOAT32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (dtype == WINNOW_BFLOAT16) return std::bit_cast<float>(static_cast<uint32_t>(bits << 16));
  if (dtype == WINNOW_FLOAT16) return half_to_double(bits);
  if (dtype == WINNOW_UINT64) return static_cast<double>(bits);
  return static_cast<double>(signed_value(dtype, bits));
}

std::optional<int64_t> to_integer(winnow_dtype dtype, uint64_t bits) {
  if (is_float(dtype)) {
    const double value = to_double(dtype, bits);
    if (value >= -0x1p63 && value < 0x1p63) return static_cast<int64_t>(value);
    return std::nullopt;
  }
  if (dtype == WINNOW_UINT64 && bits > INT64_MAX) return std::nullopt;
  return signed_value(dtype, bits);
}

uint64_t from_double(winnow_dtype dtype, double value) {
  if (dtype == WINNOW_FLOAT64) return std::bit_cast<uint64_t>(value);
  if (dtype == WINNOW_FLOAT32) return std::bit_cast<uint32_t>(static_cast<float>(value));
  if (dtype == WINNOW_BFLOAT16) return from_double(WINNOW_FLOAT32, value) >> 16;
  if (dtype == WINNOW_FLOAT16) return half_from_double(value);
  return static_cast<uint64_t>(static_cast<int64_t>(value));
}

uint64_t from_integer(winnow_dtype dtype, int64_t value) {
  if (is_float(dtype)) return from_double(dtype, static_cast<double>(value));
  return static_cast<uint64_t>(value);
}

Value::Value(winnow_dtype dtype, uint64_t bits) {
  if (is_float(dtype)) {
    real_ = to_double(dtype, bits);
  } else if (dtype == WINNOW_UINT64) {
    integer_ = static_cast<int64_t>(bits - (uint64_t{1} << 63));
  } else {
    integer_ = signed_value(dtype, bits);
  }
}

}  // namespace winnow::reference
