// The stable sort of every line: the plan behind Sort.
//
// Short lines are TopK's with k = n, and most others go to KeySort whole. A long one is first
// partitioned into buckets by the leading digit of its keys. Each bucket is then sorted in cache,
// and threads share both steps. A line that is sorted already, either way, needs neither.
#pragma once

#include "kernels/keys/key_scans.hpp"
#include "kernels/layout/scratch_layout.hpp"
#include "kernels/top_k/top_k_plan.hpp"

namespace winnow::internal {

class SortPlan {
 public:
  // `x` is not empty.
  SortPlan(const Tensor& x, int axis, Prefer first, DType index_type, const Executor& executor);

  int64_t scratch_size() const { return scratch_size_; }
  void run(const std::byte* data, const ResultOutputs& outputs, std::byte* scratch,
           const Executor& executor) const;

 private:
  struct Row {
    const std::byte* data;
    const ResultOutputs& outputs;
    const Batch& batch;
    int64_t line;
    std::byte* scratch;
  };

  void plan_whole_rows(const Executor& executor);
  void plan_long_rows(const Executor& executor);
  void sort_whole(const Row& row, const Executor& executor) const;
  bool write_if_sorted(const Row& row, const Executor& executor) const;
  void partition(const Row& row, const Executor& executor) const;
  void sort_buckets(const Row& row, int64_t first_stretch, int64_t end_stretch, int worker,
                    const Executor& executor) const;

  Order order_;
  Lines lines_;
  KeyScans scans_;
  ResultWriter writer_;
  std::optional<TopKPlan> short_lines_;
  std::optional<KeySort> sort_;
  bool partitions_ = false;
  int workers_ = 1;  // that share the lines
  int parts_ = 1;    // of one line, with a worker each

  // Slots in the scratch of a worker that has a line.
  ByteSlot tile_;
  ByteSlot keys_;
  ScratchSlot<KeyBounds> part_bounds_;
  ScratchSlot<uint32_t> cursors_;    // for each part and bucket
  ByteSlot elements_;                // in buckets
  ScratchSlot<uint32_t> positions_;  // likewise
  ByteSlot sort_scratch_;            // for a whole row
  ScratchSlot<uint64_t> items_;
  ScratchSlot<uint64_t> spare_;
  ScratchSlot<uint32_t> counts_;
  int64_t worker_size_ = 0;
  int64_t scratch_size_ = 0;
};

}  // namespace winnow::internal
