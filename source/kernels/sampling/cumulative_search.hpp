// Finds where the running mass of tokens, taken in TopK's order, passes a target. It sorts only the
// few tokens around that point, so its time is linear.
#pragma once

#include "kernels/keys/bitmask.hpp"
#include "kernels/keys/key_scans.hpp"
#include "kernels/keys/key_sort.hpp"
#include "kernels/layout/scratch_layout.hpp"

namespace winnow::internal {

class CumulativeSearchPlan {
 public:
  // For up to `capacity` tokens. Adds its buffers to `layout`.
  CumulativeSearchPlan(int64_t capacity, ScratchLayout& layout);

 private:
  friend class CumulativeSearch;

  Order order_;
  KeyScans scans_;
  KeySort sort_;
  Bitmasker bitmasker_;
  // Slots in the scratch.
  ScratchSlot<int32_t> keys_;
  ScratchSlot<uint64_t> words_;
  ScratchSlot<uint32_t> listed_;
  ScratchSlot<uint32_t> positions_;
  ScratchSlot<int32_t> narrowed_keys_;
  ScratchSlot<double> buckets_;
  ByteSlot sort_scratch_;
};

class CumulativeSearch {
 public:
  struct Found {
    int64_t position;  // in the arrays
    double mass;       // up to and including it
  };

  // There is a weight above 0, and no NaN.
  CumulativeSearch(const CumulativeSearchPlan& plan, const float* logits, const float* weights,
                   int64_t count, std::byte* scratch, const Executor& executor);

  // The first token at which the mass exceeds `target`, or else the last that has any weight.
  Found first_past(double target) const;

 private:
  const CumulativeSearchPlan& plan_;
  const Executor& executor_;
  const float* weights_;
  int64_t count_;
  std::byte* scratch_;
  KeyBounds bounds_;
};

}  // namespace winnow::internal
