// The element-wise operators. From a row follow the reference, the operator's tests and the
// fuzzer's recipe. They take its inputs and attributes from the library's description of it.
#pragma once

#include <map>

#include "reference/numbers.hpp"

namespace winnow::reference {

struct ElementwiseRow {
  // Whether the main input takes a type. Where's condition is not the main input.
  bool (*takes)(winnow_dtype);
  Operator run;
  // The error allowed in float32 and float64, in units in the last place.
  int last_places = 0;
  // Whether a result below the least normal number may be 0.
  bool may_underflow = false;
  // Whether input 1 is a divisor, which as an integer must not be 0.
  bool divides = false;
  // Whether a NaN keeps its bits.
  bool moves_bits = false;
};

const std::map<std::string, ElementwiseRow>& elementwise_rows();

}  // namespace winnow::reference
