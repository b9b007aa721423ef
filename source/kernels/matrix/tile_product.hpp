// The product of two small matrices. Each result starts from +0 and takes its terms one at a time,
// in rising order, in a lane of its own. So it does not depend on where in a tile it lies.
#pragma once

#include "base/dtype.hpp"
#include "kernels/layout/block_copy.hpp"

namespace winnow::internal {

// Pitches are in elements.
struct TileProduct {
  Block left;
  const std::byte* right;  // Its rows can be read in whole vectors.
  int64_t right_pitch;
  int64_t columns;
  std::byte* sums;
  int64_t sums_pitch;
  bool continues;  // from what `sums` holds, which is then read in whole vectors
};

struct TileMultiplier {
  // For float32, float64, and integers of 32 and 64 bits.
  explicit TileMultiplier(DType dtype);

  void (*multiply)(const TileProduct& tile);
  int64_t lanes = 1;
};

}  // namespace winnow::internal
