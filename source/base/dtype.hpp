// Element types, and reading or writing single elements of any of them.
#pragma once

#include <cstdint>
#include <cstring>

#include "winnow/winnow.h"

namespace winnow::internal {

using DType = winnow_dtype;

// Sets of types, in the form of winnow_port::dtypes.
constexpr uint32_t type_bit(DType dtype) { return 1U << dtype; }
inline constexpr uint32_t kFloatTypes = type_bit(WINNOW_FLOAT64) | type_bit(WINNOW_FLOAT32) |
                                        type_bit(WINNOW_FLOAT16) | type_bit(WINNOW_BFLOAT16);
inline constexpr uint32_t kSignedTypes = type_bit(WINNOW_INT8) | type_bit(WINNOW_INT16) |
                                         type_bit(WINNOW_INT32) | type_bit(WINNOW_INT64);
inline constexpr uint32_t kUnsignedTypes = type_bit(WINNOW_UINT8) | type_bit(WINNOW_UINT16) |
                                           type_bit(WINNOW_UINT32) | type_bit(WINNOW_UINT64);
inline constexpr uint32_t kIntegerTypes = kSignedTypes | kUnsignedTypes;
inline constexpr uint32_t kNumericTypes = kFloatTypes | kIntegerTypes;
inline constexpr uint32_t kAllTypes = kNumericTypes | type_bit(WINNOW_BOOL);

constexpr bool is_element_type(DType dtype) { return dtype > WINNOW_NONE && dtype <= WINNOW_BOOL; }
constexpr bool is_float(DType dtype) { return (type_bit(dtype) & kFloatTypes) != 0; }
constexpr bool is_signed_integer(DType dtype) { return (type_bit(dtype) & kSignedTypes) != 0; }

// `dtype` is an element type or WINNOW_NONE.
inline int element_size(DType dtype) {
  static constexpr uint8_t kSizes[] = {0, 8, 4, 2, 2, 1, 2, 4, 8, 1, 2, 4, 8, 1};
  return kSizes[dtype];
}

const char* dtype_name(DType dtype);

// Elements are handled as integers of their width, whatever type the host stored. Going through
// memcpy keeps that within the aliasing rules.
template <class T>
T load(const void* source, int64_t index = 0) {
  T value;
  std::memcpy(&value, static_cast<const char*>(source) + index * int64_t{sizeof(T)}, sizeof(T));
  return value;
}

template <class T>
void store(T value, void* target, int64_t index = 0) {
  std::memcpy(static_cast<char*>(target) + index * int64_t{sizeof(T)}, &value, sizeof(T));
}

// Calls `visit` with a zero of the signed integer type that is `size` bytes wide.
template <class Visit>
decltype(auto) with_width(int size, Visit&& visit) {
  switch (size) {
    case 1:
      return visit(int8_t{});
    case 2:
      return visit(int16_t{});
    case 4:
      return visit(int32_t{});
    default:
      return visit(int64_t{});
  }
}

float float16_to_float(uint16_t bits);

// Rounds 64-bit integers past 2^53.
double load_real(DType dtype, const void* source);
// Cuts fractions toward zero and saturates; NaN gives 0.
int64_t load_integer(DType dtype, const void* source);
// Rounds to the nearest value of the floating-point type `dtype`.
void store_real(double value, DType dtype, void* target);
void store_one(DType dtype, void* target);
// Whether the integer or bool type `dtype` has `value`.
bool holds_integer(DType dtype, int64_t value);

}  // namespace winnow::internal
