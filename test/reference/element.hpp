// What an element's bits mean. Floats are compared as doubles, not through the integer keys that
// the kernels use, so flush-to-zero must be off here.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>

#include "winnow/winnow.h"

namespace winnow::reference {

bool is_float(winnow_dtype dtype);
bool is_signed_integer(winnow_dtype dtype);
// The stored bits of a float type's fraction.
int fraction_bits(winnow_dtype dtype);

// Exact for the float types.
double to_double(winnow_dtype dtype, uint64_t bits);
// Cuts a fraction toward zero. Nothing for NaN, or for a value outside int64.
std::optional<int64_t> to_integer(winnow_dtype dtype, uint64_t bits);

// Exact if the type holds the value, and otherwise near it. A NaN keeps its sign.
uint64_t from_double(winnow_dtype dtype, double value);
// An integer type takes the low bits.
uint64_t from_integer(winnow_dtype dtype, int64_t value);

// An element's place in the order of its type: -0 equals +0, and NaNs are equal and above +inf.
class Value {
 public:
  Value(winnow_dtype dtype, uint64_t bits);

  bool is_nan() const { return std::isnan(real_); }
  bool operator<(const Value& other) const {
    if (is_nan() || other.is_nan()) return !is_nan();
    return real_ < other.real_ || integer_ < other.integer_;
  }
  bool operator==(const Value& other) const { return !(*this < other) && !(other < *this); }

 private:
  // A type uses one of the two.
  double real_ = 0;
  int64_t integer_ = 0;
};

}  // namespace winnow::reference
