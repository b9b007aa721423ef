// Comparing computed floats, which may differ from the reference's by rounding.
#pragma once

#include "support/arrays.hpp"

namespace winnow::test {

// Any NaN equals any other. With no room at all, numbers must have the same bits.
struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

// `count` units in the last place of a float type, and as many of its least subnormal.
Tolerance last_places(winnow_dtype dtype, double count);

// For a result of `dtype` from an operator of reference::elementwise_rows.
Tolerance elementwise_tolerance(const std::string& op, winnow_dtype dtype);

// `expected`, with the elements of `actual` wherever those are close enough.
Array reconciled(Array expected, const Array& actual, const Tolerance& tolerance);

}  // namespace winnow::test
