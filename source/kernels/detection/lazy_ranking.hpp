// Hands out the scores of a row that reach a threshold, best first, and sorts little more of them
// than its reader takes.
//
// Where many pass and few are wanted, a sorted sample of the row gives falling thresholds, and each
// round collects and sorts the scores between two thresholds. Rounds grow fourfold, so there are
// only a few.
#pragma once

#include <optional>
#include <span>

#include "kernels/keys/bitmask.hpp"
#include "kernels/keys/key_order.hpp"
#include "kernels/keys/key_sort.hpp"
#include "kernels/layout/scratch_layout.hpp"

namespace winnow::internal {

class LazyRankingPlan {
 public:
  // For rows of `length` scores, which is not 0.
  LazyRankingPlan(DType dtype, int64_t length);

  int64_t scratch_size() const { return scratch_size_; }

  // The least key of a score above `threshold`, or without one of any score but NaN. Nothing if no
  // score can pass. The threshold is not NaN.
  std::optional<int64_t> least_key(std::optional<double> threshold) const;

 private:
  friend class Ranking;

  BitmaskRule rule_from(int64_t key) const;
  int64_t key_of(const void* score) const;

  DType dtype_;
  Order order_;
  int64_t length_;
  int64_t sample_size_;
  Bitmasker bitmasker_;
  KeySort sort_;
  ByteSlot sort_scratch_;
  ScratchSlot<uint64_t> words_;
  ScratchSlot<uint32_t> positions_;
  ScratchSlot<int64_t> keys_;
  ScratchSlot<int64_t> sample_;
  int64_t scratch_size_;
};

class Ranking {
 public:
  // `wanted` is a guess at how many scores will be taken.
  Ranking(const LazyRankingPlan& plan, const std::byte* row, int64_t least_key, int64_t wanted,
          std::byte* scratch, const Executor& executor);

  // The positions of at most `most` next best scores, of equal ones the first first. Empty at the
  // end. They last until the next call.
  std::span<const int64_t> next(size_t most) {
    if (waiting_.empty()) waiting_ = next_round();
    const std::span taken = waiting_.first(std::min(waiting_.size(), most));
    waiting_ = waiting_.subspan(taken.size());
    return taken;
  }

 private:
  std::span<const int64_t> next_round();
  int64_t fill_bitmask_from(int64_t key);
  void take_sample();
  std::span<const int64_t> sort_passing(int64_t threshold);

  const LazyRankingPlan& plan_;
  const Executor& executor_;
  const std::byte* row_;
  std::byte* scratch_;
  int64_t least_;
  int64_t highest_ = INT64_MAX;  // all keys above this have been handed out
  int64_t set_bits_;
  int64_t sample_rank_ = 0;  // of the next threshold; 0 if there is no sample
  bool is_finished_ = false;
  std::span<const int64_t> waiting_;
};

}  // namespace winnow::internal
