#include "kernels/pool/max_pool_plan.hpp"

#include <cmath>
#include <limits>

#include "kernels/layout/cost_model.hpp"

namespace winnow::internal {
namespace {

// The vector kernel computes the windows between the strides too, which pays up to this one.
constexpr int64_t kLongestVectorStride = 4;
constexpr int64_t kWindowsAtOnce = 1024;

// The key of -inf, which is what a window with nothing but padding gives.
template <class Key>
constexpr Key kLowestKey = static_cast<Key>(std::numeric_limits<Key>::min() +
                                            (Key{1} << (sizeof(Key) == 4 ? 23 : 52)) - 1);

}  // namespace

Windows::Taps Windows::taps_of(int64_t window) const {
  const int64_t start = window * stride - padding;
  const auto taps_before = [&](int64_t place) {
    const int64_t distance = std::max<int64_t>(place - start, 0);
    return std::min(dilation == 1 ? distance : divide_up(distance, dilation), size);
  };
  const int64_t skipped = taps_before(0);
  const int64_t inside = taps_before(source_length) - skipped;
  return {inside > 0 ? start + skipped * dilation : 0, inside};
}

MaxPoolPlan::MaxPoolPlan(const Tensor& x, const Pooling& pooling, const Executor& executor)
    : pooling_(pooling),
      reader_(x),
      real_type_(x.dtype == WINNOW_FLOAT64 ? WINNOW_FLOAT64 : WINNOW_FLOAT32),
      steps_(real_type_),
      rows_(x.shape[0] * x.shape[1] * pooling.down.count) {
  if (real_type_ != x.dtype) {
    to_reals_ = conversion_kernel(x.dtype, real_type_);
    from_reals_ = conversion_kernel(real_type_, x.dtype);
  }
  const Windows& across = pooling.across;
  const int64_t width = across.source_length;
  const int64_t last_start = width - 1 - (across.size - 1) * across.dilation;
  if (across.stride <= kLongestVectorStride && last_start >= 0) {
    inner_end_ = std::min((last_start + across.padding) / across.stride + 1, across.count);
    inner_begin_ = std::min(divide_up(across.padding, across.stride), inner_end_);
  }
  workers_ = executor.workers_for(cost::max_pool(rows_, width, pooling.down.size, across.size));
  const int size = element_size(real_type_);
  ScratchLayout layout;
  gathered_ = layout.add_bytes(width, x.item_size());
  reals_ = layout.add_bytes(width, size);
  folded_ = layout.add_bytes(width, size);
  slid_ = layout.add_bytes(std::min(width, kWindowsAtOnce * kLongestVectorStride), size);
  best_ = layout.add_bytes(across.count, size);
  values_ = layout.add_bytes(across.count, size);
  worker_size_ = layout.size();
  scratch_size_ = checked_multiply(workers_, worker_size_);
}

const std::byte* MaxPoolPlan::read_row(const std::byte* data, int64_t row,
                                       std::byte* scratch) const {
  const int64_t width = pooling_.across.source_length;
  const std::byte* elements = reader_.read(data, row * width, width, gathered_.in(scratch));
  if (to_reals_ == nullptr) return elements;
  to_reals_(reals_.in(scratch), width, elements, nullptr, nullptr);
  return reals_.in(scratch);
}

template <class Key>
void MaxPoolPlan::slide(std::byte* scratch, Progress& progress) const {
  const Windows across = pooling_.across;
  const Key* folded = folded_.as<Key>(scratch);
  Key* best = best_.as<Key>(scratch);
  for (int64_t window = 0; window < across.count;) {
    const auto [first, taps] = across.taps_of(window);
    if (window < inner_begin_ || window >= inner_end_) {
      Key largest = kLowestKey<Key>;
      for (int64_t tap = 0; tap < taps; ++tap)
        largest = std::max(largest, folded[first + tap * across.dilation]);
      best[window++] = largest;
      progress.advance(taps + 1);
      continue;
    }
    const int64_t count = std::min(inner_end_ - window, kWindowsAtOnce);
    Key* slid = across.stride == 1 ? best + window : slid_.as<Key>(scratch);
    steps_.slide(folded + first, (count - 1) * across.stride + 1, taps, across.dilation, slid);
    if (across.stride != 1) {
      for (int64_t i = 0; i < count; ++i) best[window + i] = slid[i * across.stride];
    }
    window += count;
    progress.advance(count * taps);
  }
}

template <class Real>
void MaxPoolPlan::find_indices(const std::byte* data, int64_t plane, Windows::Taps rows,
                               std::byte* indices, std::byte* scratch, Progress& progress) const {
  const Windows across = pooling_.across;
  const int64_t height = pooling_.down.source_length;
  const int64_t width = across.source_length;
  Real* values = values_.as<Real>(scratch);
  steps_.write(best_.in(scratch), nullptr, across.count, values);
  for (int64_t window = 0; window < across.count; ++window) store<int64_t>(-1, indices, window);
  // Going backwards, the first match is written last.
  for (int64_t down = rows.count - 1; down >= 0; --down) {
    const int64_t row = rows.first + down * pooling_.down.dilation;
    const std::byte* reals = read_row(data, plane * height + row, scratch);
    const int64_t origin = plane * height * width + row * (pooling_.counts_by_columns ? 1 : width);
    const int64_t step = pooling_.counts_by_columns ? height : 1;
    for (int64_t window = 0; window < across.count; ++window) {
      const auto [first, taps] = across.taps_of(window);
      auto index = load<int64_t>(indices, window);
      for (int64_t tap = taps - 1; tap >= 0; --tap) {
        const int64_t column = first + tap * across.dilation;
        const Real value = load<Real>(reals, column);
        // No element of the window is larger, and a NaN in it is its maximum.
        const bool matches = std::isnan(value) || value >= values[window];
        index = matches ? origin + column * step : index;
      }
      store(index, indices, window);
      progress.advance(taps + 1);
    }
  }
}

void MaxPoolPlan::write_values(const std::byte* data, int64_t row, std::byte* y,
                               std::byte* scratch) const {
  const int64_t count = pooling_.across.count;
  std::byte* target = y + row * count * reader_.item_size();
  const std::byte* centres = pooling_.keeps_peaks ? read_row(data, row, scratch) : nullptr;
  std::byte* values = from_reals_ != nullptr ? values_.in(scratch) : target;
  steps_.write(best_.in(scratch), centres, count, values);
  if (from_reals_ != nullptr) from_reals_(target, count, values, nullptr, nullptr);
}

template <class Real, class Key>
void MaxPoolPlan::pool_rows(const std::byte* data, int64_t begin, int64_t end, std::byte* y,
                            std::byte* indices, std::byte* scratch,
                            const Executor& executor) const {
  const Windows& down = pooling_.down;
  const int64_t width = pooling_.across.source_length;
  Progress progress(executor);
  for (int64_t row = begin; row < end; ++row) {
    int64_t plane = row;
    const Windows::Taps rows = down.taps_of(next_digit(plane, down.count));
    if (rows.count == 0) std::fill_n(folded_.as<Key>(scratch), width, kLowestKey<Key>);
    for (int64_t tap = 0; tap < rows.count; ++tap) {
      const int64_t source = plane * down.source_length + rows.first + tap * down.dilation;
      steps_.fold_row(read_row(data, source, scratch), width, tap == 0, folded_.in(scratch));
      progress.advance(width);
    }
    slide<Key>(scratch, progress);
    if (y != nullptr) write_values(data, row, y, scratch);
    if (indices != nullptr) {
      std::byte* target = indices + row * pooling_.across.count * int64_t{sizeof(int64_t)};
      find_indices<Real>(data, plane, rows, target, scratch, progress);
    }
  }
}

void MaxPoolPlan::run(const std::byte* data, std::byte* y, std::byte* indices, std::byte* scratch,
                      const Executor& executor) const {
  executor.for_ranges(rows_, workers_, [&](int64_t begin, int64_t end, int worker) {
    std::byte* own = scratch + worker * worker_size_;
    if (real_type_ == WINNOW_FLOAT64) {
      pool_rows<double, int64_t>(data, begin, end, y, indices, own, executor);
    } else {
      pool_rows<float, int32_t>(data, begin, end, y, indices, own, executor);
    }
  });
}

}  // namespace winnow::internal
