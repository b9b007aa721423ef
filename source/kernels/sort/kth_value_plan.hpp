// The element at one rank of every line's stable sort: the plan behind KthValue and Median.
#pragma once

#include "kernels/keys/key_scans.hpp"
#include "kernels/keys/result_writer.hpp"
#include "kernels/layout/scratch_layout.hpp"
#include "parallel/executor.hpp"

namespace winnow::internal {

class KthValuePlan {
 public:
  // `x` is not empty, and `rank` counts from 0. With `nan_wins`, a line's first NaN is its result.
  KthValuePlan(const Tensor& x, int axis, int64_t rank, bool nan_wins, DType index_type,
               const Executor& executor);

  int64_t scratch_size() const { return scratch_size_; }
  void run(const std::byte* data, const ResultOutputs& outputs, std::byte* scratch,
           const Executor& executor) const;

 private:
  // What one part of a long row has above and within a bracket around the wanted key.
  struct Part {
    bool has_nan;  // set only if a NaN wins
    int64_t above;
    int64_t within;
  };

  bool takes_columns() const;
  double line_cost(bool as_column) const;

  void search(const Batch& batch, std::byte* scratch, const Executor& executor) const;
  int64_t in_row(const std::byte* row, std::byte* scratch, const Executor& executor) const;
  int64_t in_long_row(const std::byte* row, std::byte* scratch, const Executor& executor) const;
  KeyBounds bracket_from_sample(const std::byte* row, std::byte* scratch,
                                const Executor& executor) const;
  Part filter(const std::byte* row, int64_t part, KeyBounds bracket, std::byte* scratch,
              const Executor& executor) const;
  int64_t among_filtered(const std::byte* row, int64_t rank, std::byte* scratch,
                         const Executor& executor) const;
  int64_t find_from(const std::byte* row, int64_t part, RankedKey wanted,
                    const Executor& executor) const;
  int64_t part_begin(int64_t part) const;
  std::byte* filtered(int64_t part, std::byte* scratch) const;

  Order order_;
  int64_t rank_;
  bool nan_wins_;
  Lines lines_;
  KeyScans scans_;
  bool as_columns_;
  ResultWriter writer_;
  int workers_;           // that share the lines
  int part_workers_ = 1;  // that share one line
  int64_t parts_ = 0;     // of a long row

  // Slots in a worker's scratch.
  ByteSlot tile_;
  ByteSlot keys_;
  ByteSlot spare_;
  ScratchSlot<Part> part_results_;
  ScratchSlot<int64_t> positions_;
  int64_t worker_size_ = 0;
  int64_t scratch_size_ = 0;
};

}  // namespace winnow::internal
