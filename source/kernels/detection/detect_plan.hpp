// From a detector's head to its boxes: the plan behind Detect. It selects on the raw scores, and
// decodes only the candidates that suppression looks at.
#pragma once

#include "kernels/arg_max/arg_max_plan.hpp"
#include "kernels/detection/greedy_nms.hpp"
#include "kernels/detection/lazy_ranking.hpp"
#include "kernels/detection/threshold_rows.hpp"
#include "kernels/layout/scratch_layout.hpp"

namespace winnow::internal {

struct DetectSettings {
  float score_threshold;
  float iou_threshold;
  bool class_agnostic;
  float scale;
  int32_t zero_point;
};

// Any may be null. They come filled with what stands past a count.
struct Detections {
  std::byte* boxes;
  std::byte* scores;
  std::byte* classes;
  std::byte* indices;
  std::byte* counts;
};

class DetectPlan {
 public:
  // `head` is not empty. Each image's outputs have room for `most`, which is at least 1.
  DetectPlan(const Tensor& head, int64_t most, const Executor& executor);

  int64_t scratch_size() const { return scratch_size_; }
  void run(const std::byte* head, const DetectSettings& settings, const Detections& outputs,
           std::byte* scratch, const Executor& executor) const;

 private:
  float decode(const std::byte* raw, const DetectSettings& settings) const;
  std::optional<int64_t> least_key(const DetectSettings& settings) const;
  void filter_rows(const std::byte* scores, int64_t least, std::byte* scratch,
                   const Executor& executor) const;
  void detect(const std::byte* head, int64_t image, int64_t least, const DetectSettings& settings,
              const Detections& outputs, std::byte* scratch, std::byte* own,
              const Executor& executor) const;

  Tensor scores_;  // the layout of the head's class scores
  int64_t most_;
  Order order_;
  RowFilter filter_;
  MaxKeySearch search_;
  std::optional<ArgMaxPlan> best_;  // unless the filter serves
  LazyRankingPlan ranking_;
  Suppression::Kernel suppress_;
  int workers_;

  ByteSlot best_scores_;  // one for each candidate
  ScratchSlot<int32_t> classes_;
  ByteSlot best_scratch_;
  ByteSlot workers_scratch_;
  // In a worker's scratch.
  ByteSlot ranking_scratch_;
  ByteSlot suppression_;
  int64_t worker_size_ = 0;
  int64_t scratch_size_ = 0;
};

}  // namespace winnow::internal
