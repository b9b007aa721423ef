#include "kernels/detection/detect_plan.hpp"

#include "kernels/layout/cost_model.hpp"
#include "kernels/layout/strided_copy.hpp"
#include "parallel/polling.hpp"

namespace winnow::internal {
namespace {

constexpr int64_t kBoxFields = 4;
constexpr size_t kBoxesAtOnce = 64;

Tensor class_scores(const Tensor& head) {
  Tensor scores = head;
  scores.shape[1] -= kBoxFields;
  return scores;
}

}  // namespace

DetectPlan::DetectPlan(const Tensor& head, int64_t most, const Executor& executor)
    : scores_(class_scores(head)),
      most_(most),
      order_(head.dtype, Prefer::largest, Nans::win),
      filter_(order_),
      search_(order_),
      ranking_(head.dtype, head.shape[2]),
      suppress_(Suppression::choose_kernel()),
      workers_(static_cast<int>(std::min<int64_t>(
          executor.workers_for(cost::detect(head.shape[0] * head.shape[2])), head.shape[0]))) {
  ScratchLayout worker;
  ranking_scratch_ = worker.add_bytes(ranking_.scratch_size());
  suppression_ = worker.add_bytes(Suppression::scratch_size(std::min(most, head.shape[2])));
  worker_size_ = worker.size();

  ScratchLayout layout;
  best_scores_ = layout.add_bytes(head.shape[0] * head.shape[2], head.item_size());
  classes_ = layout.add<int32_t>(head.shape[0] * head.shape[2]);
  if (scores_.strides[1] != 1 || scores_.shape[1] < filter_.lanes ||
      !chooses(Technique::row_filter, true)) {
    best_.emplace(scores_, 1, order_, false, WINNOW_INT32, executor);
    best_scratch_ = layout.add_bytes(best_->scratch_size());
  }
  workers_scratch_ = layout.add_bytes(workers_, worker_size_);
  scratch_size_ = layout.size();
}

float DetectPlan::decode(const std::byte* raw, const DetectSettings& settings) const {
  const auto dequantized = [&](int32_t value) {
    return static_cast<float>(value - settings.zero_point) * settings.scale;
  };
  switch (scores_.dtype) {
    case WINNOW_FLOAT32:
      return load<float>(raw);
    case WINNOW_INT8:
      return dequantized(load<int8_t>(raw));
    case WINNOW_UINT8:
      return dequantized(load<uint8_t>(raw));
    case WINNOW_INT16:
      return dequantized(load<int16_t>(raw));
    case WINNOW_UINT16:
      return dequantized(load<uint16_t>(raw));
    default:
      return static_cast<float>(load_real(scores_.dtype, raw));
  }
}

// For integers, bisects for the largest raw score that fails once it is decoded.
std::optional<int64_t> DetectPlan::least_key(const DetectSettings& settings) const {
  if (is_float(scores_.dtype)) return ranking_.least_key(settings.score_threshold);
  int32_t failing = -(1 << 17);
  for (int32_t step = 1 << 17; step > 0; step /= 2) {
    const float score = static_cast<float>(failing + step - settings.zero_point) * settings.scale;
    failing += score > settings.score_threshold ? 0 : step;
  }
  return ranking_.least_key(failing);
}

// Gives the candidates that can't pass the lowest score, without looking for their best.
void DetectPlan::filter_rows(const std::byte* scores, int64_t least, std::byte* scratch,
                             const Executor& executor) const {
  const int size = order_.size;
  const int64_t count = scores_.shape[2];
  const int64_t class_count = scores_.shape[1];
  // The ranking's keys are those of an order in which NaNs lose.
  const int64_t own_least =
      least - Order(scores_.dtype, Prefer::largest, Nans::lose).zero_key + order_.zero_key;
  std::byte lowest[sizeof(int64_t)];
  with_keys(order_, [&]<class K>(K) { store(K(order_).bits_of(K::kSign), lowest); });
  fill(lowest, size, scores_.shape[0] * count, best_scores_.in(scratch), executor);

  const int workers = executor.workers_for(cost::row_filter(scores_.byte_size()));
  executor.for_ranges(scores_.shape[0] * count, workers, [&](int64_t begin, int64_t end, int) {
    for (int64_t image = begin / count; image * count < end; ++image) {
      const Rows rows{scores + image * scores_.strides[0] * size, scores_.strides[2] * size};
      const int64_t first = image * count;
      const int64_t last = std::min(end - first, count);
      int64_t row = std::max<int64_t>(begin - first, 0);
      for (; (row = filter_.next(rows, row, last, class_count, order_, own_least)) < last; ++row) {
        const std::byte* elements = rows.data + row * rows.stride;
        const int64_t label = search_.in_row(elements, class_count, order_, false).index;
        with_width(size, [&]<class Bits>(Bits) {
          store(load<Bits>(elements, label), best_scores_.in(scratch), first + row);
        });
        store(static_cast<int32_t>(label), classes_.bytes_in(scratch), first + row);
      }
    }
  });
}

void DetectPlan::run(const std::byte* head, const DetectSettings& settings,
                     const Detections& outputs, std::byte* scratch,
                     const Executor& executor) const {
  const std::optional<int64_t> least = least_key(settings);
  if (!least) return;
  const std::byte* scores = head + kBoxFields * scores_.strides[1] * order_.size;
  if (best_) {
    best_->run(scores, {classes_.bytes_in(scratch), best_scores_.in(scratch)},
               best_scratch_.in(scratch), executor);
  } else {
    filter_rows(scores, *least, scratch, executor);
  }
  executor.for_ranges(scores_.shape[0], workers_, [&](int64_t begin, int64_t end, int worker) {
    for (int64_t image = begin; image < end; ++image) {
      detect(head + image * scores_.strides[0] * order_.size, image, *least, settings, outputs,
             scratch, workers_scratch_.in(scratch) + worker * worker_size_, executor);
    }
  });
}

void DetectPlan::detect(const std::byte* head, int64_t image, int64_t least,
                        const DetectSettings& settings, const Detections& outputs,
                        std::byte* scratch, std::byte* own, const Executor& executor) const {
  const int size = order_.size;
  const int64_t candidates = scores_.shape[2];
  const std::byte* best_scores = best_scores_.in(scratch) + image * candidates * size;
  const int32_t* best_classes = classes_.in(scratch) + image * candidates;
  Ranking ranking(ranking_, best_scores, least, std::min(most_, candidates),
                  ranking_scratch_.in(own), executor);
  Suppression suppression(suppress_, settings.iou_threshold, std::min(most_, candidates),
                          suppression_.in(own));
  int64_t result = image * most_;
  Progress progress(executor);
  while (suppression.room() > 0) {
    const std::span positions = ranking.next(kBoxesAtOnce);
    if (positions.empty()) break;
    progress.advance(std::ssize(positions) * (1 + suppression.comparisons() / 16));
    Box boxes[kBoxesAtOnce];
    int32_t classes[kBoxesAtOnce];
    for (size_t i = 0; i < positions.size(); ++i) {
      const auto field = [&](int64_t number) {
        return decode(
            head + (positions[i] * scores_.strides[2] + number * scores_.strides[1]) * size,
            settings);
      };
      boxes[i] = Box::from_center(field(0), field(1), field(2), field(3));
      classes[i] = best_classes[positions[i]];
    }
    uint32_t kept[kBoxesAtOnce];
    const int64_t taken = suppression.offer(boxes, settings.class_agnostic ? nullptr : classes,
                                            std::ssize(positions), kept);
    for (const uint32_t i : std::span(kept, static_cast<size_t>(taken))) {
      if (outputs.boxes != nullptr) store(boxes[i], outputs.boxes, result);
      if (outputs.scores != nullptr)
        store(decode(best_scores + positions[i] * size, settings), outputs.scores, result);
      if (outputs.classes != nullptr) store(int64_t{classes[i]}, outputs.classes, result);
      if (outputs.indices != nullptr) store(positions[i], outputs.indices, result);
      ++result;
    }
  }
  if (outputs.counts != nullptr) store(result - image * most_, outputs.counts, image);
}

}  // namespace winnow::internal
