#include "support/tolerance.hpp"

#include "reference/elementwise.hpp"

namespace winnow::test {

Tolerance last_places(winnow_dtype dtype, double count) {
  return {std::ldexp(count, -reference::fraction_bits(dtype)),
          count * reference::to_double(dtype, 1)};
}

Tolerance elementwise_tolerance(const std::string& op, winnow_dtype dtype) {
  const reference::ElementwiseRow& row = reference::elementwise_rows().at(op);
  if (row.last_places == 0 || !reference::is_float(dtype)) return {};
  // A 16-bit float is computed in float32, so only its last rounding can differ.
  Tolerance tolerance = last_places(dtype, winnow_dtype_size(dtype) == 2 ? 1 : row.last_places);
  if (row.may_underflow) tolerance.absolute += dtype == WINNOW_FLOAT64 ? 1e-307 : 2e-38;
  return tolerance;
}

Array reconciled(Array expected, const Array& actual, const Tolerance& tolerance) {
  const winnow_dtype dtype = expected.dtype();
  if (!reference::is_float(dtype) || actual.dtype() != dtype ||
      actual.shape() != expected.shape()) {
    return expected;
  }
  for (int64_t i = 0, count = expected.count(); i < count; ++i) {
    if (expected.bits(i) == actual.bits(i)) continue;
    const double wanted = reference::to_double(dtype, expected.bits(i));
    const double got = reference::to_double(dtype, actual.bits(i));
    const double room = tolerance.relative * std::fabs(wanted) + tolerance.absolute;
    const bool is_close = std::isfinite(wanted) && room > 0 && std::fabs(got - wanted) <= room;
    if (is_close || (std::isnan(wanted) && std::isnan(got))) expected.set_bits(i, actual.bits(i));
  }
  return expected;
}

}  // namespace winnow::test
