// Writing arrays down in tests, and showing them in messages.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "reference/element.hpp"
#include "reference/operators.hpp"

namespace winnow::test {

using reference::Array;
using reference::Arrays;
using reference::Attributes;
using reference::Shape;

inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

inline constexpr std::array<winnow_dtype, 13> kAllTypes = {
    WINNOW_FLOAT64, WINNOW_FLOAT32, WINNOW_FLOAT16, WINNOW_BFLOAT16, WINNOW_INT8,
    WINNOW_INT16,   WINNOW_INT32,   WINNOW_INT64,   WINNOW_UINT8,    WINNOW_UINT16,
    WINNOW_UINT32,  WINNOW_UINT64,  WINNOW_BOOL};
inline constexpr std::array<winnow_dtype, 4> kFloatTypes = {WINNOW_FLOAT64, WINNOW_FLOAT32,
                                                            WINNOW_FLOAT16, WINNOW_BFLOAT16};
inline constexpr std::array<winnow_dtype, 8> kIntegerTypes = {
    WINNOW_INT8,  WINNOW_INT16,  WINNOW_INT32,  WINNOW_INT64,
    WINNOW_UINT8, WINNOW_UINT16, WINNOW_UINT32, WINNOW_UINT64};

// The largest int64 that an integer type holds.
int64_t largest_integer(winnow_dtype dtype);

// Elements are given in row-major order.
Array reals(winnow_dtype dtype, const Shape& shape, const std::vector<double>& values);
Array integers(winnow_dtype dtype, const Shape& shape, const std::vector<int64_t>& values);
Array float32s(const Shape& shape, const std::vector<double>& values);
Array int32s(const Shape& shape, const std::vector<int64_t>& values);
Array int64s(const Shape& shape, const std::vector<int64_t>& values);
// float32 0, 1, 2, ...
Array counting(const Shape& shape);

std::string describe(const Shape& shape);
// The type, the shape and the leading elements.
std::string describe(const Array& array);
std::string describe(const Attributes& attributes);
// Empty if `actual`, a dense tensor, has the type, the shape and the bits of `expected`.
std::string first_difference(const winnow_tensor& actual, const Array& expected);

}  // namespace winnow::test
