// Vector loops over rows of float32, for the fused operators. They need a DefaultFloatMode.
#pragma once

#include <cstdint>

namespace winnow::internal {

struct RealRows {
  RealRows();

  // Writes exp((logit - best) * scale), for logits up to `best`, and returns the sum.
  double (*weigh)(const float* logits, int64_t count, float best, float scale, float* weights);
  // Writes a * (1 - share) + b * share.
  void (*blend)(const float* a, const float* b, float share, int64_t count, float* results);
};

}  // namespace winnow::internal
