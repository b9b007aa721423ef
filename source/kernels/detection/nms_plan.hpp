// Ranks and suppresses the boxes of each image and class: the plan behind NonMaxSuppression.
#pragma once

#include "kernels/detection/greedy_nms.hpp"
#include "kernels/detection/lazy_ranking.hpp"
#include "kernels/layout/axis_lines.hpp"
#include "parallel/executor.hpp"

namespace winnow::internal {

struct SuppressionSettings {
  int64_t max_output;  // from 1 to the number of boxes
  float iou_threshold;
  std::optional<double> score_threshold;
  bool center_point_box;
};

class NmsPlan {
 public:
  // `scores` is [images, classes, boxes], and not empty.
  NmsPlan(const Tensor& scores, const Executor& executor);

  int64_t scratch_size(const SuppressionSettings& settings) const { return layout(settings).size; }

  // Returns how many boxes are kept in all.
  int64_t select(const Tensor& boxes, const std::byte* scores, const SuppressionSettings& settings,
                 std::byte* scratch, const Executor& executor) const;

  // Writes image, class and box of each. `scratch` is as `select` left it.
  void write(const SuppressionSettings& settings, std::byte* scratch, std::byte* output) const;

 private:
  // After the workers' scratch come each line's number of kept boxes, and then the boxes.
  struct Layout {
    int workers;
    int64_t worker_size;
    int64_t counts;
    int64_t kept;
    int64_t size;
  };

  Layout layout(const SuppressionSettings& settings) const;
  int64_t select_class(const Tensor& boxes, int64_t image, Ranking& ranking,
                       const SuppressionSettings& settings, std::byte* scratch,
                       uint32_t* kept) const;

  Lines lines_;
  int64_t classes_;
  LazyRankingPlan ranking_;
  Suppression::Kernel kernel_;
  int workers_;
  int workers_with_threshold_;
  // Offsets in a worker's scratch, which starts with its ranking's.
  int64_t tile_;
  int64_t suppression_;
};

}  // namespace winnow::internal
