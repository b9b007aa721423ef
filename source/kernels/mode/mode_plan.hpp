// The most frequent element of every line: the plan behind Mode.
#pragma once

#include "base/scratch_source.hpp"
#include "kernels/keys/result_writer.hpp"
#include "kernels/layout/scratch_layout.hpp"
#include "kernels/mode/small_labels.hpp"
#include "parallel/executor.hpp"

namespace winnow::internal {

class ModePlan {
 public:
  // `x` is not empty.
  ModePlan(const Tensor& x, int axis, DType index_type, const Executor& executor);

  void run(const std::byte* data, const ResultOutputs& outputs, ScratchSource& memory,
           const Executor& executor) const;

 private:
  bool takes_columns() const;
  double line_cost(bool as_column) const;
  // These two return false if a row has too many distinct keys to be counted without a sort.
  bool search(const Batch& batch, const ResultOutputs& outputs, std::byte* scratch,
              const Executor& executor) const;
  template <class SearchRow>
  bool search_rows(const Batch& batch, const ResultOutputs& outputs, std::byte* scratch,
                   const Executor& executor, const SearchRow& search_row) const;
  void sort_the_rest(const std::byte* data, const ResultOutputs& outputs, std::byte* scratch,
                     ScratchSource& memory, const Executor& executor) const;

  Lines lines_;
  KeyCounting search_;
  SmallLabelMode narrow_;
  bool narrows_;
  bool as_columns_;
  ResultWriter writer_;
  int workers_;
  bool may_give_up_ = false;  // whether counting may leave a row for a sort
  bool in_parts_ = false;     // whether threads share each line

  // Slots in a worker's scratch.
  ByteSlot tile_;
  ByteSlot keys_;
  ScratchSlot<int64_t> positions_;
  ByteSlot row_scratch_;
  int64_t worker_size_ = 0;

  ByteSlot workers_scratch_;
  ScratchSlot<bool> unfinished_;  // for each batch, whether it needs a sort
  int64_t scratch_size_ = 0;
};

}  // namespace winnow::internal
