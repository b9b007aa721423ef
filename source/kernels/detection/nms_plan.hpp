// Ranks and suppresses the boxes of each image and class: the plan behind NonMaxSuppression.
#pragma once

#include "kernels/detection/greedy_nms.hpp"
#include "kernels/detection/lazy_ranking.hpp"
#include "kernels/layout/axis_lines.hpp"
#include "kernels/layout/scratch_layout.hpp"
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
  void write(const SuppressionSettings& settings, std::byte* scratch, std::byte* output,
             const Executor& executor) const;

 private:
  // The part of the scratch's layout that depends on the settings.
  struct Layout {
    int workers;
    int64_t worker_size = 0;
    ByteSlot suppression{};  // in a worker's scratch
    ByteSlot workers_scratch{};
    ScratchSlot<int64_t> counts{};  // of each line's kept boxes
    ScratchSlot<uint32_t> kept{};
    int64_t size = 0;
  };

  Layout layout(const SuppressionSettings& settings) const;
  int64_t select_class(const Tensor& boxes, int64_t image, Ranking& ranking,
                       const SuppressionSettings& settings, std::byte* scratch, uint32_t* kept,
                       const Executor& executor) const;

  Lines lines_;
  int64_t classes_;
  LazyRankingPlan ranking_;
  Suppression::Kernel kernel_;
  int workers_;
  int workers_with_threshold_;
  // A worker's scratch, as far as it is the same for all settings.
  ScratchLayout worker_layout_;
  ByteSlot ranking_scratch_;
  ByteSlot tile_;
};

}  // namespace winnow::internal
