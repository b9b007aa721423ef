#include "kernels/sort/kth_value_plan.hpp"

#include "kernels/layout/cost_model.hpp"
#include "parallel/polling.hpp"

namespace winnow::internal {
namespace {

constexpr int64_t kLongRow = 16 * 1024;
constexpr int64_t kShortestPart = 4096;
constexpr int64_t kSample = 1024;
// Three standard deviations of the median's rank in the sample.
constexpr int64_t kMargin = 48;

}  // namespace

KthValuePlan::KthValuePlan(const Tensor& x, int axis, int64_t rank, bool nan_wins, DType index_type,
                           const Executor& executor)
    : order_(Order::sorting(x.dtype, Prefer::smallest)),
      rank_(rank),
      nan_wins_(nan_wins && is_float(x.dtype)),
      lines_(x, axis, 1),
      scans_(order_),
      as_columns_(takes_columns()),
      writer_(lines_, order_, as_columns_ ? order_.size : 8, index_type),
      workers_(executor.workers_for(cost::all_lines(lines_, line_cost(as_columns_)))) {
  const int64_t length = lines_.length();
  ScratchLayout layout;
  if (as_columns_) {
    lines_.set_column_width(length, 4096, scans_.lanes, workers_);
    tile_ = layout.add_bytes(lines_.column_tile_size(length, scans_.lanes));
  } else {
    lines_.set_row_width(workers_);
    if (length >= kShortestPart && chooses(Technique::bracket, length >= kLongRow)) {
      parts_ = std::min<int64_t>(length / kShortestPart, 64);
      if (lines_.batch_count() < 4 * workers_ && executor.workers_for(line_cost(false)) > 1) {
        workers_ = 1;
        part_workers_ = executor.workers_for(line_cost(false));
      }
    }
    tile_ = layout.add_bytes(lines_.row_tile_size(length));
    keys_ = layout.add_bytes(length, order_.size);
    spare_ = layout.add_bytes(checked_add(length, parts_ * kMaxVectorBytes), order_.size);
    part_results_ = layout.add<Part>(parts_);
  }
  positions_ = layout.add<int64_t>(lines_.width());
  worker_size_ = layout.size();
  workers_ = static_cast<int>(std::min<int64_t>(workers_, lines_.batch_count()));
  scratch_size_ = checked_multiply(workers_, worker_size_);
}

bool KthValuePlan::takes_columns() const {
  if (lines_.length() > KeyScans::kMostInLane) return false;
  return chooses(Technique::columns, line_cost(true) < line_cost(false));
}

double KthValuePlan::line_cost(bool as_column) const {
  return as_column ? cost::kth_value_column(lines_, scans_.lanes) : cost::kth_value_row(lines_);
}

void KthValuePlan::run(const std::byte* data, const ResultOutputs& outputs, std::byte* scratch,
                       const Executor& executor) const {
  executor.for_ranges(lines_.batch_count(), workers_, [&](int64_t first, int64_t end, int worker) {
    std::byte* own = scratch + worker * worker_size_;
    for (; first < end; ++first) {
      const Batch batch = lines_.batch(data, first);
      search(batch, own, executor);
      writer_.write_across(outputs, batch, 0, positions_.bytes_in(own));
    }
  });
}

void KthValuePlan::search(const Batch& batch, std::byte* scratch, const Executor& executor) const {
  if (as_columns_) {
    scans_.rank_in_columns(lines_.as_columns(batch, scans_.lanes, tile_.in(scratch)), order_, rank_,
                           nan_wins_, positions_.bytes_in(scratch));
    return;
  }
  const Rows rows = lines_.as_rows(batch, tile_.in(scratch), executor);
  for (int64_t line = 0; line < batch.count; ++line) {
    const std::byte* row = rows.data + line * rows.stride;
    store(parts_ > 0 ? in_long_row(row, scratch, executor) : in_row(row, scratch, executor),
          positions_.bytes_in(scratch), line);
  }
}

int64_t KthValuePlan::in_row(const std::byte* row, std::byte* scratch,
                             const Executor& executor) const {
  const int64_t length = lines_.length();
  std::byte* keys = keys_.in(scratch);
  scans_.store(order_, row, length, keys);
  const KeyBounds bounds = scans_.bounds(keys, length);
  RankedKey wanted =
      nan_wins_ && order_.is_nan(bounds.low)
          ? RankedKey{bounds.low, 0}
          : scans_.at_rank(keys, length, bounds, rank_, spare_.in(scratch), executor);
  return scans_.find(keys, length, wanted);
}

// One pass keeps the tenth of the row that a sample says holds the wanted key. If the sample has
// misled, a second pass keeps the side where the key then must be.
int64_t KthValuePlan::in_long_row(const std::byte* row, std::byte* scratch,
                                  const Executor& executor) const {
  Part* parts = part_results_.in(scratch);
  for (KeyBounds bracket = bracket_from_sample(row, scratch, executor);;) {
    executor.for_ranges(parts_, part_workers_, [&](int64_t part, int64_t end, int) {
      for (; part < end; ++part) {
        parts[part] = filter(row, part, bracket, scratch, executor);
        if (parts[part].has_nan) return;  // the parts after it are not looked at
      }
    });
    int64_t rank = rank_;
    int64_t within = 0;
    for (int64_t part = 0; part < parts_; ++part) {
      if (parts[part].has_nan) {
        return find_from(row, part, {order_.nan_key, 0}, executor);
      }
      rank -= parts[part].above;
      within += parts[part].within;
    }
    if (rank >= 0 && rank < within) return among_filtered(row, rank, scratch, executor);
    bracket = rank < 0 ? KeyBounds{bracket.high + 1, order_.top}
                       : KeyBounds{order_.floor, bracket.low - 1};
  }
}

KeyBounds KthValuePlan::bracket_from_sample(const std::byte* row, std::byte* scratch,
                                            const Executor& executor) const {
  const int64_t gap = lines_.length() / kSample;
  std::byte* keys = keys_.in(scratch);
  std::byte* spare = spare_.in(scratch);
  with_width(order_.size, [&]<class T>(T) {
    for (int64_t i = 0; i < kSample; ++i) {
      // Uneven steps, so that periodic data is sampled fairly.
      const int64_t jitter = (i * 40'503 & 0xFFFF) * gap >> 16;
      store(load<T>(row, i * gap + jitter), spare, i);
    }
  });
  scans_.store(order_, spare, kSample, keys);
  const KeyBounds bounds = scans_.bounds(keys, kSample);
  const auto key_at = [&](int64_t rank) {
    if (rank < 0) return order_.top;
    if (rank >= kSample) return order_.floor;
    return scans_.at_rank(keys, kSample, bounds, rank, spare, executor).key;
  };
  const auto middle = static_cast<int64_t>(static_cast<double>(rank_) * kSample /
                                           static_cast<double>(lines_.length()));
  return {key_at(middle + kMargin), key_at(middle - kMargin)};
}

KthValuePlan::Part KthValuePlan::filter(const std::byte* row, int64_t part, KeyBounds bracket,
                                        std::byte* scratch, const Executor& executor) const {
  KeyScans::Tile tile;
  const int64_t most = KeyScans::kTile * 8 / order_.size;
  std::byte* kept = filtered(part, scratch);
  Part result{};
  Progress progress(executor);
  for (int64_t begin = part_begin(part), end = part_begin(part + 1); begin < end; begin += most) {
    const int64_t count = std::min(end - begin, most);
    progress.advance(count);
    scans_.store(order_, row + begin * order_.size, count, tile.keys);
    if (nan_wins_) result.has_nan |= order_.is_nan(scans_.bounds(tile.keys, count).low);
    result.above += scans_.count_above(tile.keys, count, bracket.high);
    result.within +=
        scans_.keep_within(tile.keys, count, bracket, kept + result.within * order_.size);
  }
  return result;
}

// `rank` counts among the keys that were kept.
int64_t KthValuePlan::among_filtered(const std::byte* row, int64_t rank, std::byte* scratch,
                                     const Executor& executor) const {
  const Part* parts = part_results_.in(scratch);
  std::byte* keys = keys_.in(scratch);
  int64_t count = 0;
  Progress progress(executor);
  for (int64_t part = 0; part < parts_; count += parts[part++].within) {
    std::copy_n(filtered(part, scratch), parts[part].within * order_.size,
                keys + count * order_.size);
    progress.advance(parts[part].within);
  }
  RankedKey wanted =
      scans_.at_rank(keys, count, scans_.bounds_long(keys, count, executor), rank, keys, executor);
  int64_t part = 0;
  while (parts[part].within == 0 ||
         scans_.find(filtered(part, scratch), parts[part].within, wanted) < 0) {
    progress.advance(parts[part++].within);
  }
  return find_from(row, part, wanted, executor);
}

int64_t KthValuePlan::find_from(const std::byte* row, int64_t part, RankedKey wanted,
                                const Executor& executor) const {
  KeyScans::Tile tile;
  Progress progress(executor);
  for (int64_t begin = part_begin(part);; begin += KeyScans::kTile) {
    progress.advance(KeyScans::kTile);
    const int64_t count = std::min(lines_.length() - begin, KeyScans::kTile);
    scans_.store(order_, row + begin * order_.size, count, tile.keys);
    const int64_t index = scans_.find(tile.keys, count, wanted);
    if (index >= 0) return begin + index;
  }
}

int64_t KthValuePlan::part_begin(int64_t part) const {
  return start_of_part(lines_.length(), parts_, part);
}

std::byte* KthValuePlan::filtered(int64_t part, std::byte* scratch) const {
  return spare_.in(scratch) + (part_begin(part) + part * kMaxVectorBytes) * order_.size;
}

}  // namespace winnow::internal
