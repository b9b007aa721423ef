#include "kernels/detection/nms_plan.hpp"

#include <numeric>

#include "kernels/layout/cost_model.hpp"
#include "parallel/polling.hpp"

namespace winnow::internal {
namespace {

// Boxes are read this many at a time, so few are read in vain when max_output is reached.
constexpr size_t kBoxesAtOnce = 64;

void read_boxes(const Tensor& boxes, int64_t image, std::span<const int64_t> positions,
                bool center_point_box, Box* target) {
  const DType dtype = boxes.dtype;
  const int64_t size = boxes.item_size();
  const std::byte* first = boxes.data + image * boxes.strides[0] * size;
  const int64_t box_stride = boxes.strides[1] * size;
  const int64_t step = boxes.strides[2] * size;
  const auto read_with = [&](auto read) {
    for (const int64_t position : positions) {
      const std::byte* box = first + position * box_stride;
      const Box raw{read(box), read(box + step), read(box + 2 * step), read(box + 3 * step)};
      *target++ = center_point_box ? Box::from_center(raw.x1, raw.y1, raw.x2, raw.y2) : raw;
    }
  };
  if (dtype == WINNOW_FLOAT32) {
    read_with([](const std::byte* number) { return load<float>(number); });
  } else {
    read_with(
        [&](const std::byte* number) { return static_cast<float>(load_real(dtype, number)); });
  }
}

}  // namespace

NmsPlan::NmsPlan(const Tensor& scores, const Executor& executor)
    : lines_(scores, 2, 1),
      classes_(scores.shape[1]),
      ranking_(scores.dtype, scores.shape[2]),
      kernel_(Suppression::choose_kernel()),
      workers_(executor.workers_for(cost::all_lines(lines_, cost::nms_row(lines_, false)))),
      workers_with_threshold_(
          executor.workers_for(cost::all_lines(lines_, cost::nms_row(lines_, true)))) {
  lines_.set_row_width(workers_);
  ranking_scratch_ = worker_layout_.add_bytes(ranking_.scratch_size());
  tile_ = worker_layout_.add_bytes(lines_.row_tile_size(lines_.length()));
}

NmsPlan::Layout NmsPlan::layout(const SuppressionSettings& settings) const {
  const int wanted = settings.score_threshold ? workers_with_threshold_ : workers_;
  const auto workers = static_cast<int>(std::min<int64_t>(wanted, lines_.batch_count()));
  Layout slots{.workers = workers};
  ScratchLayout worker = worker_layout_;
  slots.suppression = worker.add_bytes(Suppression::scratch_size(settings.max_output));
  slots.worker_size = worker.size();
  ScratchLayout all;
  slots.workers_scratch = all.add_bytes(workers, slots.worker_size);
  slots.counts = all.add<int64_t>(lines_.count());
  slots.kept = all.add<uint32_t>(lines_.count() * settings.max_output);
  slots.size = all.size();
  return slots;
}

int64_t NmsPlan::select_class(const Tensor& boxes, int64_t image, Ranking& ranking,
                              const SuppressionSettings& settings, std::byte* scratch,
                              uint32_t* kept, const Executor& executor) const {
  Suppression suppression(kernel_, settings.iou_threshold, settings.max_output, scratch);
  Progress progress(executor);
  while (suppression.room() > 0) {
    const std::span positions = ranking.next(kBoxesAtOnce);
    if (positions.empty()) break;
    progress.advance(std::ssize(positions) * (1 + suppression.comparisons() / 16));
    Box corners[kBoxesAtOnce];
    read_boxes(boxes, image, positions, settings.center_point_box, corners);
    const int64_t taken = suppression.offer(corners, nullptr, std::ssize(positions), kept);
    for (int64_t i = 0; i < taken; ++i, ++kept) *kept = static_cast<uint32_t>(positions[*kept]);
  }
  return settings.max_output - suppression.room();
}

int64_t NmsPlan::select(const Tensor& boxes, const std::byte* scores,
                        const SuppressionSettings& settings, std::byte* scratch,
                        const Executor& executor) const {
  const std::optional least_key = ranking_.least_key(settings.score_threshold);
  if (!least_key) return 0;
  const Layout slots = layout(settings);
  auto* counts = slots.counts.in(scratch);
  const auto work = [&](int64_t begin, int64_t end, int worker) {
    std::byte* own = slots.workers_scratch.in(scratch) + worker * slots.worker_size;
    for (int64_t index = begin; index < end; ++index) {
      const Batch batch = lines_.batch(scores, index);
      const Rows rows = lines_.as_rows(batch, tile_.in(own), executor);
      for (int64_t i = 0; i < batch.count; ++i) {
        const int64_t line = batch.output_offset + i * lines_.output_line_stride();
        Ranking ranking(ranking_, rows.data + i * rows.stride, *least_key, settings.max_output,
                        ranking_scratch_.in(own), executor);
        counts[line] =
            select_class(boxes, line / classes_, ranking, settings, slots.suppression.in(own),
                         slots.kept.in(scratch) + line * settings.max_output, executor);
      }
    }
  };
  executor.for_ranges(lines_.batch_count(), slots.workers, work);
  return std::accumulate(counts, counts + lines_.count(), int64_t{0});
}

void NmsPlan::write(const SuppressionSettings& settings, std::byte* scratch, std::byte* output,
                    const Executor& executor) const {
  const Layout slots = layout(settings);
  const auto* counts = slots.counts.in(scratch);
  const auto* kept = slots.kept.in(scratch);
  auto* row = reinterpret_cast<int64_t*>(output);
  Progress progress(executor);
  for (int64_t image = 0, images = lines_.count() / classes_; image < images; ++image) {
    for (int64_t label = 0; label < classes_; ++label, kept += settings.max_output) {
      for (int64_t i = 0, count = *counts++; i < count; ++i, row += 3) {
        progress.advance();
        store(image, row, 0);
        store(label, row, 1);
        store(int64_t{kept[i]}, row, 2);
      }
    }
  }
}

}  // namespace winnow::internal
