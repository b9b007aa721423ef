// Where elements would go in sorted tables: the plan behind SearchSorted.
//
// Only a table's type and length choose the method, so even one that is not sorted gives the same
// answers everywhere.
#pragma once

#include "kernels/keys/key_scans.hpp"
#include "kernels/keys/result_writer.hpp"
#include "kernels/layout/scratch_layout.hpp"
#include "kernels/layout/tile_reader.hpp"
#include "parallel/executor.hpp"

namespace winnow::internal {

class SearchSortedPlan {
 public:
  // Each line along the last axis of `tables` is a table. `x` is cut into equal parts, one for each
  // table. It has the tables' type, and is not empty.
  SearchSortedPlan(const Tensor& tables, const Tensor& x, bool right, DType index_type,
                   const Executor& executor);

  int64_t scratch_size() const { return workers_ * worker_size_; }
  void run(const Tensor& tables, const std::byte* x, std::byte* indices, std::byte* scratch,
           const Executor& executor) const;

 private:
  void search_tile(const Tensor& tables, int64_t begin, int64_t count, int64_t& converted,
                   std::byte* scratch) const;

  // For `right` the order is reversed and the comparison negated, which turns < into <=.
  Order order_;
  bool right_;
  KeyScans scans_;
  int64_t count_;
  int64_t length_;
  int64_t queries_per_table_;
  bool counts_;    // whether to compare with all entries, not bisect
  bool converts_;  // whether to turn a table into keys before searching it
  TileReader table_reader_;
  TileReader reader_;
  ResultWriter writer_;
  int workers_;

  // Slots in a worker's scratch.
  ByteSlot tile_;
  ByteSlot keys_;
  ByteSlot table_keys_;
  ScratchSlot<int64_t> positions_;
  int64_t worker_size_ = 0;
};

}  // namespace winnow::internal
