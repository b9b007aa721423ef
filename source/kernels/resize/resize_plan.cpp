#include "kernels/resize/resize_plan.hpp"

#include <bit>
#include <cmath>

#include "kernels/layout/cost_model.hpp"
#include "kernels/layout/strided_copy.hpp"

namespace winnow::internal {
namespace {

constexpr int64_t kWidestStrip = 1024;
constexpr int64_t kStripElements = 4096;
constexpr int64_t kMostChannels = 512;
constexpr int64_t kMostLanes = kMaxVectorBytes / sizeof(float);

}  // namespace

class ResizePlan::Worker {
 public:
  Worker(const ResizePlan& plan, const std::byte* data, std::byte* scratch)
      : plan_(plan), data_(data), scratch_(scratch), size_(element_size(plan.working_type_)) {}

  // Takes the pixels from `first` on whose sources fit the buffer, and returns where they end.
  int64_t take_strip(int64_t first, int64_t end) {
    std::fill(std::begin(held_), std::end(held_), -1);
    first_ = first;
    width_ = source_width_ = end - first;
    source_first_ = first;
    if (plan_.stretches_) find_sources();
    return first + width_;
  }

  void write_row(int64_t row, std::byte* output) {
    const int item_size = plan_.reader_.item_size();
    std::byte* target =
        output + (row * plan_.across_.length + first_) * plan_.channels_ * item_size;
    if (!find_rows(row)) return fill(plan_.outside_, item_size, count(), target, {});
    const bool converts = plan_.from_reals_ != nullptr;
    std::byte* buffer = converts ? plan_.blends_.in(scratch_) : target;
    const std::byte* result = blended(0, 0, 0, buffer, plan_.blends_.in(scratch_) + plan_.pitch_);
    if (plan_.rounds_) {
      plan_.bilinear_.round(result, count(), buffer);
      result = buffer;
    }
    if (converts) {
      plan_.from_reals_(target, count(), result, nullptr, nullptr);
    } else if (result != target) {
      std::memcpy(target, result, static_cast<size_t>(count() * item_size));
    }
    if (plan_.across_.convention != Convention::tf_crop_and_resize) return;
    for (int64_t i = 0; i < width_; ++i) {
      if (is_outside_[i]) {
        fill(plan_.outside_, item_size, plan_.channels_, target + i * plan_.channels_ * item_size,
             {});
      }
    }
  }

 private:
  int64_t count() const { return width_ * plan_.channels_; }

  void find_sources() {
    const int64_t origin = plan_.sources_of(plan_.across_, first_).before;
    int64_t least = origin;
    int64_t most = origin;
    for (int64_t i = 0; i < width_; ++i) {
      const AxisScale::Neighbours point = plan_.sources_of(plan_.across_, first_ + i);
      if (std::max(most, point.after) - std::min(least, point.before) >= plan_.widest_source_) {
        width_ = i;
        break;
      }
      least = std::min(least, point.before);
      most = std::max(most, point.after);
      before_[i] = static_cast<int32_t>(point.before - origin);
      after_[i] = static_cast<int32_t>(point.after - origin);
      weights_[i] = point.weight;
      is_outside_[i] = plan_.across_.is_outside(first_ + i);
    }
    source_first_ = least;
    source_width_ = most - least + 1;
    // The last pixel is repeated up to a whole vector.
    for (int64_t i = 0; i < round_up(width_, kMostLanes); ++i) {
      before_[i] = i < width_ ? before_[i] + static_cast<int32_t>(origin - least) : before_[i - 1];
      after_[i] = i < width_ ? after_[i] + static_cast<int32_t>(origin - least) : after_[i - 1];
      float32_weights_[i] = i < width_ ? static_cast<float>(weights_[i]) : 0;
    }
  }

  // False if the row lies outside the source.
  bool find_rows(int64_t row) {
    for (int axis = plan_.outer_rank_ - 1; axis >= 0; --axis) {
      const AxisScale& scale = plan_.resampling_.axes[static_cast<size_t>(axis)];
      const int64_t index = next_digit(row, scale.length);
      if (scale.is_outside(index)) return false;
      rows_[axis] = scale.changes_nothing() ? AxisScale::Neighbours{index, index, 0}
                                            : plan_.sources_of(scale, index);
    }
    return true;
  }

  // Blends along the axes from `axis` on, into `target` if there is any to blend along. `row`
  // numbers the source's place on the earlier axes, and `slot` has the parities of the blended
  // ones, so that rows which are needed together never share a buffer.
  const std::byte* blended(int axis, int64_t row, int64_t slot, std::byte* target,
                           std::byte* spare) {
    for (; axis < plan_.outer_rank_; ++axis) {
      row *= plan_.resampling_.axes[static_cast<size_t>(axis)].source_length;
      const auto [before, after, weight] = rows_[axis];
      if ((plan_.blended_axes_ >> axis & 1) == 0) {
        row += before;
        continue;
      }
      std::byte* rest = spare + 2 * plan_.pitch_;
      const std::byte* a = blended(axis + 1, row + before, 2 * slot + before % 2, spare, rest);
      const std::byte* b =
          blended(axis + 1, row + after, 2 * slot + after % 2, spare + plan_.pitch_, rest);
      plan_.bilinear_.blend[size_ / 8](a, b, weight, count(), target);
      return target;
    }
    std::byte* stretched = plan_.stretched_.in(scratch_) + slot * plan_.pitch_;
    if (std::exchange(held_[slot], row) != row) stretch(row, stretched);
    return stretched;
  }

  void stretch(int64_t row, std::byte* target) const {
    const int64_t channels = plan_.channels_;
    const int64_t length = source_width_ * channels;
    const std::byte* source =
        plan_.reader_.read(data_, (row * plan_.across_.source_length + source_first_) * channels,
                           length, plan_.gathered_.in(scratch_));
    if (plan_.stretches_ && plan_.resampling_.nearest) return pick(source, target);
    // The vector kernels read past the end, so they get a copy.
    std::byte* reals = plan_.stretches_ ? plan_.reals_.in(scratch_) : target;
    if (plan_.to_reals_ != nullptr) {
      plan_.to_reals_(reals, length, source, nullptr, nullptr);
    } else {
      std::memcpy(reals, source, static_cast<size_t>(length * size_));
    }
    if (!plan_.stretches_) return;
    // `Bilinear::stretch` needs the neighbours in rising order.
    if (plan_.is_last_axis_ && size_ == 4 && plan_.across_.start <= plan_.across_.end) {
      plan_.bilinear_.stretch(reinterpret_cast<const float*>(reals), 0,
                              {before_, after_, float32_weights_}, 1, round_up(width_, kMostLanes),
                              reinterpret_cast<float*>(target));
    } else {
      plan_.bilinear_.blend_pixels[size_ / 8](reals, before_, after_, weights_, width_, channels,
                                              target);
    }
  }

  void pick(const std::byte* source, std::byte* target) const {
    const int64_t bytes = plan_.channels_ * size_;
    if (bytes > 8 || !std::has_single_bit(static_cast<uint64_t>(bytes))) {
      for (int64_t i = 0; i < width_; ++i)
        std::memcpy(target + i * bytes, source + before_[i] * bytes, static_cast<size_t>(bytes));
      return;
    }
    with_width(static_cast<int>(bytes), [=, this, width = width_]<class Bits>(Bits) {
      WINNOW_UNROLL(4)
      for (int64_t i = 0; i < width; ++i) store(load<Bits>(source, before_[i]), target, i);
    });
  }

  const ResizePlan& plan_;
  const std::byte* data_;
  std::byte* scratch_;
  int size_;  // of the working type

  // The strip, and for each of its pixels the sources, counted from `source_first_`.
  int64_t first_ = 0;
  int64_t width_ = 0;
  int64_t source_first_ = 0;
  int64_t source_width_ = 0;
  int32_t before_[kWidestStrip];
  int32_t after_[kWidestStrip];
  double weights_[kWidestStrip];
  float float32_weights_[kWidestStrip];
  bool is_outside_[kWidestStrip];

  AxisScale::Neighbours rows_[kMaxRank];
  int64_t held_[1 << kMaxRank];  // the source row in each buffer of `stretched_`
};

ResizePlan::ResizePlan(const Tensor& x, const Resampling& resampling, const Executor& executor)
    : resampling_(resampling),
      reader_(x),
      working_type_(resampling.nearest || x.dtype == WINNOW_FLOAT64 ? x.dtype : WINNOW_FLOAT32) {
  if (working_type_ != x.dtype) {
    to_reals_ = conversion_kernel(x.dtype, working_type_);
    from_reals_ = conversion_kernel(working_type_, x.dtype);
    rounds_ = !is_float(x.dtype);
  }
  if (is_float(x.dtype)) {
    store_real(resampling.outside, x.dtype, outside_);
  } else {
    const double whole = std::nearbyint(resampling.outside);
    conversion_kernel(WINNOW_FLOAT64, x.dtype)(outside_, 1, &whole, nullptr, nullptr);
  }
  divide_axes(x);
  strip_width_ =
      std::min({across_.length, kStripElements / channels_, stretches_ ? kWidestStrip : INT64_MAX});
  widest_source_ = std::min(across_.source_length, kStripElements / channels_);
  workers_ = executor.workers_for(cost::resize(rows_ * across_.length * channels_));

  const int size = element_size(working_type_);
  const int blended = std::popcount(blended_axes_);
  pitch_ = staggered_pitch((strip_width_ * channels_ + kMostLanes) * size);
  ScratchLayout layout;
  gathered_ = layout.add_bytes(widest_source_ * channels_, x.item_size());
  reals_ = layout.add_bytes(widest_source_ * channels_, size);
  stretched_ = layout.add_bytes(int64_t{1} << blended, pitch_);
  blends_ = layout.add_bytes(1 + 2 * blended, pitch_);
  worker_size_ = layout.size();
}

void ResizePlan::divide_axes(const Tensor& x) {
  const auto scale = [&](int axis) { return resampling_.axes[static_cast<size_t>(axis)]; };
  uint32_t changed = 0;
  for (int axis = 0; axis < x.rank(); ++axis)
    changed |= scale(axis).changes_nothing() ? 0 : 1U << axis;
  // ResizeArgMax blends along the height and the width even where they stay, which makes NaN of an
  // infinity.
  if (!resampling_.nearest && x.rank() == 4 && (changed & 0b0011) == 0) changed = 0b1100;
  outer_rank_ = static_cast<int>(std::bit_width(changed));
  for (int axis = outer_rank_; axis < x.rank(); ++axis) channels_ *= x.shape[axis];
  stretches_ = changed != 0 && channels_ <= kMostChannels;
  if (stretches_) {
    is_last_axis_ = outer_rank_ == x.rank();
    across_ = scale(--outer_rank_);
  } else {
    // So many channels are a row by themselves.
    across_.source_length = across_.length = std::exchange(channels_, 1);
  }
  if (!resampling_.nearest) blended_axes_ = changed & ((1U << outer_rank_) - 1);
  for (int axis = 0; axis < outer_rank_; ++axis) rows_ *= scale(axis).length;
}

AxisScale::Neighbours ResizePlan::sources_of(const AxisScale& scale, int64_t index) const {
  if (resampling_.nearest) {
    const int64_t source = scale.nearest(index, *resampling_.nearest);
    return {source, source, 0};
  }
  return working_type_ == WINNOW_FLOAT64 ? scale.neighbours(index)
                                         : scale.float32_neighbours(index);
}

void ResizePlan::run(const std::byte* data, std::byte* output, std::byte* scratch,
                     const Executor& executor) const {
  const int64_t strips = divide_up(across_.length, strip_width_);
  executor.for_ranges(strips * rows_, workers_, [&](int64_t begin, int64_t end, int number) {
    Worker worker(*this, data, scratch + number * worker_size_);
    for (int64_t strip = begin / rows_; strip * rows_ < end; ++strip) {
      const int64_t last_row = std::min(end - strip * rows_, rows_);
      const int64_t last = std::min((strip + 1) * strip_width_, across_.length);
      for (int64_t first = strip * strip_width_; first < last;) {
        first = worker.take_strip(first, last);
        for (int64_t row = std::max<int64_t>(begin - strip * rows_, 0); row < last_row; ++row)
          worker.write_row(row, output);
      }
    }
  });
}

}  // namespace winnow::internal
