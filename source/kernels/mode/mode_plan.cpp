#include "kernels/mode/mode_plan.hpp"

#include "kernels/layout/scratch_layout.hpp"

namespace winnow::internal {

// Preferring the smallest value gives it the largest key, which is the one that wins a tie.
ModePlan::ModePlan(const Tensor& x, int axis, DType index_type, const Executor& executor)
    : lines_(x, axis, 1),
      search_(Order::sorting(x.dtype, Prefer::smallest)),
      narrow_(x.dtype),
      narrows_(narrow_.serves(lines_)),
      as_columns_(column_nanoseconds() < row_nanoseconds()),
      writer_(lines_, search_.order(), as_columns_ ? x.item_size() : 8, index_type),
      workers_(executor.workers_for(std::min(column_nanoseconds(), row_nanoseconds()) *
                                    static_cast<double>(lines_.count()))) {
  const int64_t length = lines_.length();
  ScratchLayout layout;
  if (as_columns_) {
    lines_.set_column_width(length, 4096, narrows_ ? narrow_.lanes() : search_.lanes(), workers_);
    if (narrows_) narrow_.plan(lines_, layout);
    keys_ = layout.add(lines_.width(), x.item_size());
    tile_ = layout.add(lines_.column_tile_size(length, search_.lanes()));
  } else {
    lines_.set_row_width(workers_);
    tile_ = layout.add(lines_.row_tile_size(length));
    // A part must be long beside the tally that it leaves to be merged.
    const int64_t parts = std::min<int64_t>(workers_, length >> 17);
    in_parts_ = parts > lines_.batch_count();
    row_scratch_ = layout.add(in_parts_ ? search_.plan_parts(length, static_cast<int>(parts))
                                        : search_.plan_rows(length, false));
  }
  positions_ = layout.add(lines_.width(), sizeof(int64_t));
  worker_size_ = layout.size();
  workers_ = static_cast<int>(in_parts_ ? 1 : std::min<int64_t>(workers_, lines_.batch_count()));
  unfinished_ = checked_multiply(workers_, worker_size_);
  const bool may_give_up = !as_columns_ && search_.may_give_up();
  scratch_size_ = checked_add(unfinished_, may_give_up ? lines_.batch_count() : 0);
}

// Rough times for one line, fitted on one machine. They choose a kernel, never a result.
double ModePlan::column_nanoseconds() const {
  if (lines_.length() > KeyCounting::kLongestColumn) return 1e30;
  const auto length = static_cast<double>(lines_.length());
  const auto side_by_side = static_cast<double>(
      std::min(lines_.batch_axis_length(), search_.lanes() * (narrows_ ? 2 : 1)));
  return length * (0.15 * length + 2) / side_by_side + 0.5;
}

double ModePlan::row_nanoseconds() const { return 40 + 1.2 * static_cast<double>(lines_.length()); }

void ModePlan::run(const std::byte* data, const ResultOutputs& outputs, ScratchSource& memory,
                   const Executor& executor) const {
  std::byte* scratch = memory.scratch(scratch_size_);
  bool* unfinished = scratch_size_ > unfinished_ ? buffer_at<bool>(scratch, unfinished_) : nullptr;
  executor.for_ranges(lines_.batch_count(), workers_, [&](int64_t begin, int64_t end, int worker) {
    for (int64_t index = begin; index < end; ++index) {
      const bool is_done =
          search(lines_.batch(data, index), outputs, scratch + worker * worker_size_, executor);
      if (unfinished != nullptr) unfinished[index] = !is_done;
    }
  });
  if (unfinished != nullptr) sort_the_rest(data, outputs, scratch, memory, executor);
}

template <class SearchRow>
bool ModePlan::search_rows(const Batch& batch, const ResultOutputs& outputs, std::byte* scratch,
                           const SearchRow& search_row) const {
  const Rows rows = lines_.as_rows(batch, scratch + tile_);
  for (int64_t line = 0; line < batch.count; ++line) {
    const int64_t position = search_row(rows.data + line * rows.stride);
    if (position < 0) return false;
    store(position, scratch + positions_, line);
  }
  writer_.write_across(outputs, batch, 0, scratch + positions_);
  return true;
}

bool ModePlan::search(const Batch& batch, const ResultOutputs& outputs, std::byte* scratch,
                      const Executor& executor) const {
  if (!as_columns_) {
    return search_rows(batch, outputs, scratch, [&](const std::byte* row) {
      std::byte* own = scratch + row_scratch_;
      return in_parts_ ? search_.in_parts(row, own, executor) : search_.in_row(row, own);
    });
  }
  std::byte* keys = nullptr;
  if (!narrows_ || !narrow_.run(lines_, batch, scratch + positions_, scratch)) {
    keys = scratch + keys_;
    search_.in_columns(lines_.as_columns(batch, search_.lanes(), scratch + tile_), keys,
                       scratch + positions_);
  }
  writer_.write_across(outputs, batch, 0, scratch + positions_, keys);
  return true;
}

// A sort takes several times a row's memory, so that is asked for only now.
void ModePlan::sort_the_rest(const std::byte* data, const ResultOutputs& outputs,
                             std::byte* scratch, ScratchSource& memory,
                             const Executor& executor) const {
  const bool* unfinished = buffer_at<bool>(scratch, unfinished_);
  const int64_t count = std::count(unfinished, unfinished + lines_.batch_count(), true);
  if (count == 0) return;
  KeyCounting sorting(search_.order());
  const int64_t worker_bytes = sorting.plan_rows(lines_.length(), true);
  const auto workers = static_cast<int>(std::min<int64_t>(workers_, count));
  std::byte* extra = memory.extra_scratch(checked_multiply(workers, worker_bytes));
  executor.for_ranges(lines_.batch_count(), workers, [&](int64_t begin, int64_t end, int worker) {
    for (int64_t index = begin; index < end; ++index) {
      if (!unfinished[index]) continue;
      search_rows(
          lines_.batch(data, index), outputs, scratch + worker * worker_size_,
          [&](const std::byte* row) { return sorting.in_row(row, extra + worker * worker_bytes); });
    }
  });
}

}  // namespace winnow::internal
