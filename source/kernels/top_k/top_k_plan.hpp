// The k best elements of every line: the plan behind TopK.
#pragma once

#include <optional>

#include "kernels/keys/key_sort.hpp"
#include "kernels/keys/result_writer.hpp"
#include "kernels/layout/scratch_layout.hpp"
#include "kernels/top_k/columns.hpp"
#include "kernels/top_k/rows.hpp"
#include "parallel/executor.hpp"

namespace winnow::internal {

class TopKPlan {
 public:
  // `x` is not empty, and k is at least 1. Unless `sorted`, more than kAlwaysSorted results are
  // given in the order of their indices.
  TopKPlan(const Tensor& x, int axis, const Order& order, int64_t k, bool sorted, DType index_type,
           const Executor& executor);

  int64_t scratch_size() const { return scratch_size_; }
  void run(const std::byte* data, const ResultOutputs& outputs, std::byte* scratch,
           const Executor& executor) const;

 private:
  // The order must not depend on which kernel the CPU makes the faster.
  static constexpr int64_t kAlwaysSorted = 32;

  bool takes_columns() const;
  double line_cost(bool as_column) const;
  int64_t most_candidates() const;
  void plan_columns();
  void plan_rows();

  void run_columns(const Batch& batch, const ResultOutputs& outputs, std::byte* scratch) const;
  void run_rows(const Batch& batch, const ResultOutputs& outputs, std::byte* scratch,
                const Executor& executor) const;
  Candidates select_in_parts(const std::byte* row, std::byte* scratch,
                             const Executor& executor) const;
  const int64_t* in_result_order(const Candidates& candidates, std::byte* scratch,
                                 const Executor& executor) const;

  Order order_;
  int64_t k_;
  bool sorted_;
  Lines lines_;
  ColumnSelection columns_;
  bool as_columns_;
  ResultWriter writer_;
  int workers_;
  int64_t parts_ = 1;                 // into which threads divide a line
  std::optional<RowSelection> part_;  // selects the k best of a part
  std::optional<RowSelection> row_;   // selects from a line, or from its parts' best
  std::optional<KeySort> sort_;

  // Slots in a worker's scratch. With parts there is one such, and then `part_`'s for each
  // worker.
  ByteSlot tile_;
  ByteSlot keys_;                      // of the lists, or of the parts' best
  ByteSlot positions_;                 // of the lists
  ScratchSlot<int64_t> part_indices_;  // of the parts' best
  int64_t list_pitch_ = 0;
  ByteSlot row_scratch_;
  ByteSlot sort_scratch_;
  ByteSlot parts_scratch_;
  int64_t worker_size_ = 0;
  int64_t scratch_size_ = 0;
};

}  // namespace winnow::internal
