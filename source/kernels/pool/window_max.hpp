// The steps of MaxPool, over rows of float32 or of float64. Maxima are taken of keys: integers of
// the same width, in the order -inf < -0 < +0 < +inf < NaN. So the order of the steps never shows.
// Buffers of keys have room for a vector past their end.
#pragma once

#include "base/dtype.hpp"

namespace winnow::internal {

struct WindowMax {
  explicit WindowMax(DType real_type);

  // Raises each key to that of its element of `row`, or with `is_first` sets it.
  void (*fold_row)(const void* row, int64_t count, bool is_first, void* keys);
  // best[i] is the largest of keys[i], keys[i + dilation], ..., which are `taps` in all.
  void (*slide)(const void* keys, int64_t count, int64_t taps, int64_t dilation, void* best);
  // Writes the keys' values, or with `centres`, each centre times whether it equals its value.
  void (*write)(const void* keys, const void* centres, int64_t count, void* target);
};

}  // namespace winnow::internal
