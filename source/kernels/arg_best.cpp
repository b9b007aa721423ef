#include "kernels/arg_best.hpp"

#include "kernels/scratch_layout.hpp"

namespace winnow::internal {
namespace {

// A tile, or a batch's keys and positions, stay in the first-level cache.
constexpr int64_t kTileBytes = 16 * 1024;
constexpr int64_t kPlaneBytes = 4 * 1024;
// Below this, transposing a row costs less than reducing across lanes and searching it.
constexpr int64_t kShortRowBytes = 384;

}  // namespace

ArgBest::ArgBest(const Tensor& x, int axis, const Order& order, bool last, DType index_type,
                 const Executor& executor)
    : order_(order),
      last_(last),
      kernels_(order),
      lines_(x, axis, 1),
      as_columns_(prefers_columns()) {
  choose_batches();
  choose_threads(executor);
  is_direct_ = !last_ && parts_ == 1 && segment_length_ == lines_.length();
  writer_.emplace(lines_, is_direct_ && as_columns_ ? order.size : 8, index_type);

  ScratchLayout layout;
  tile_ = layout.add(as_columns_ ? lines_.column_tile_size(segment_length_, kernels_.lanes)
                                 : lines_.row_tile_size(segment_length_));
  keys_ = layout.add(lines_.width(), as_columns_ ? order.size : 8);
  positions_ = layout.add(lines_.width(), 8);
  best_ = layout.add(is_direct_ ? 0 : lines_.width(), sizeof(Best));
  forward_best_ = layout.add(last_ ? lines_.width() : 0, sizeof(Best));
  worker_size_ = layout.size();
  if (parts_ > 1) {
    parts_size_ = parts_ * lines_.batch_count() * lines_.width() * int64_t{sizeof(Best)};
  }
}

bool ArgBest::prefers_columns() const {
  if (lines_.are_columns(kernels_.lanes)) return true;
  if (lines_.run() < 8) return false;
  return lines_.are_rows() ? lines_.length() < kShortRowBytes / order_.size : lines_.length() < 64;
}

void ArgBest::choose_batches() {
  const int64_t length = lines_.length();
  const int64_t size = order_.size;
  const int64_t lanes = kernels_.lanes;
  if (!as_columns_) {
    const int64_t width = lines_.are_rows() ? std::min<int64_t>(4 * kTileBytes / size / length, 256)
                                            : kMaxVectorBytes / size;
    lines_.set_width(width);
    segment_length_ =
        lines_.are_rows() ? length : std::min(length, kTileBytes / size / lines_.width());
    return;
  }
  // A lane must hold a position, and a batch too narrow to be read in place must fit a tile.
  segment_length_ = std::min<int64_t>(length, size == 1 ? 256 : 1024);
  const int64_t most = lines_.are_columns(lanes)
                           ? kPlaneBytes / size
                           : std::min(kPlaneBytes, kTileBytes / 2 / segment_length_) / size;
  lines_.set_even_width(most, lanes);
}

void ArgBest::choose_threads(const Executor& executor) {
  const double bytes = static_cast<double>(lines_.length()) * order_.size;
  const double nanoseconds = as_columns_ ? 0.3 + bytes / 30 : 8 + bytes / 60;
  workers_ = executor.workers_for(nanoseconds * static_cast<double>(lines_.count()));
  if (workers_ == 1) return;
  const int64_t most_parts = std::max<int64_t>(lines_.length() / (as_columns_ ? 64 : 4096), 1);
  parts_ = std::clamp<int64_t>(8 * workers_ / lines_.batch_count(), 1, most_parts);
}

void ArgBest::run(const std::byte* data, const PickOutputs& outputs, std::byte* scratch,
                  const Executor& executor) const {
  if (parts_ > 1) return run_in_parts(data, outputs, scratch, executor);
  executor.for_ranges(lines_.batch_count(), workers_, [&](int64_t begin, int64_t end, int worker) {
    std::byte* own = scratch + worker * worker_size_;
    for (int64_t index = begin; index < end; ++index) {
      const Batch batch = lines_.batch(data, index);
      if (is_direct_) {
        search_segment(batch, false, own);
        writer_->write_across(outputs, batch, 0, own + positions_);
      } else {
        search(batch, own, buffer_at<Best>(own, best_));
        write(batch, buffer_at<Best>(own, best_), outputs, own);
      }
    }
  });
}

void ArgBest::run_in_parts(const std::byte* data, const PickOutputs& outputs, std::byte* scratch,
                           const Executor& executor) const {
  Best* results = buffer_at<Best>(scratch, workers_ * worker_size_);
  const int64_t width = lines_.width();
  const auto part_begin = [&](int64_t part) { return share_begin(lines_.length(), parts_, part); };
  const int64_t tasks = lines_.batch_count() * parts_;
  executor.for_ranges(tasks, workers_, [&](int64_t begin, int64_t end, int worker) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t part = task % parts_;
      const Batch batch = lines_.batch(data, task / parts_);
      search(lines_.segment(batch, part_begin(part), part_begin(part + 1)),
             scratch + worker * worker_size_, results + task * width);
    }
  });
  for (int64_t index = 0; index < lines_.batch_count(); ++index) {
    const Batch batch = lines_.batch(data, index);
    Best* best = results + index * parts_ * width;
    for (int64_t part = 1; part < parts_; ++part) {
      const int64_t begin = part_begin(part);
      for (int64_t line = 0; line < batch.count; ++line) {
        const Best& found = best[part * width + line];
        keep_better(best[line], {found.key, begin + found.index}, last_);
      }
    }
    write(batch, best, outputs, scratch);
  }
}

// Fills the keys and positions. Columns that are searched backward count from their end.
void ArgBest::search_segment(const Batch& segment, bool backward, std::byte* scratch) const {
  if (as_columns_) {
    Columns columns = lines_.as_columns(segment, kernels_.lanes, scratch + tile_);
    if (backward) {
      columns.data += (columns.length - 1) * columns.step;
      columns.step = -columns.step;
    }
    kernels_.in_columns(columns, order_, scratch + keys_, scratch + positions_);
    return;
  }
  const Rows rows = lines_.as_rows(segment, scratch + tile_);
  for (int64_t line = 0; line < segment.count; ++line) {
    const Best best =
        kernels_.in_row(rows.data + line * rows.stride, segment.length, order_, backward);
    store(best.key, scratch + keys_, line);
    store(best.index, scratch + positions_, line);
  }
}

void ArgBest::keep_better(Best& best, const Best& later, bool backward) const {
  const bool takes_tie = backward && !order_.is_nan(later.key);
  const bool is_better = (later.key > best.key) | (takes_tie & (later.key == best.key));
  best.index = is_better ? later.index : best.index;
  best.key = std::max(best.key, later.key);
}

void ArgBest::scan(const Batch& batch, bool backward, std::byte* scratch, Best* best) const {
  for (int64_t begin = 0; begin < batch.length; begin += segment_length_) {
    const int64_t end = std::min(begin + segment_length_, batch.length);
    search_segment(lines_.segment(batch, begin, end), backward, scratch);
    with_width(as_columns_ ? order_.size : 8, [&]<class Key>(Key) {
      for (int64_t line = 0; line < batch.count; ++line) {
        const auto position =
            static_cast<int64_t>(load<std::make_unsigned_t<Key>>(scratch + positions_, line));
        const Best found{load<Key>(scratch + keys_, line),
                         backward && as_columns_ ? end - 1 - position : begin + position};
        if (begin == 0) best[line] = found;
        keep_better(best[line], found, backward);
      }
    });
  }
}

void ArgBest::search(const Batch& batch, std::byte* scratch, Best* best) const {
  scan(batch, last_, scratch, best);
  const auto is_nan = [&](const Best& found) { return order_.is_nan(found.key); };
  if (!last_ || std::none_of(best, best + batch.count, is_nan)) return;
  Best* first = buffer_at<Best>(scratch, forward_best_);
  scan(batch, false, scratch, first);
  for (int64_t line = 0; line < batch.count; ++line) {
    if (is_nan(best[line])) best[line] = first[line];
  }
}

void ArgBest::write(const Batch& batch, const Best* best, const PickOutputs& outputs,
                    std::byte* scratch) const {
  for (int64_t line = 0; line < batch.count; ++line) {
    store(best[line].index, scratch + positions_, line);
  }
  writer_->write_across(outputs, batch, 0, scratch + positions_);
}

}  // namespace winnow::internal
