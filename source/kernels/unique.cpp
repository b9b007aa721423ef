#include "kernels/unique.hpp"

#include "kernels/copy.hpp"
#include "kernels/scratch_layout.hpp"

namespace winnow::internal {

UniquePlan::UniquePlan(const Tensor& x, std::optional<int> axis, bool sorted,
                       const Executor& executor)
    : layout_(x), sorted_(sorted), count_(x.count()), piece_bytes_(x.item_size()) {
  if (axis.has_value()) {
    count_ = x.shape[*axis];
    for (int other = 0; other < x.rank(); ++other) {
      if (other != *axis) (other < *axis ? pieces_ : piece_bytes_) *= x.shape[other];
    }
    for (Shape* numbers : {&layout_.shape, &layout_.strides}) {
      const int64_t moved = (*numbers)[*axis];
      numbers->erase(*axis);
      numbers->insert(0, moved);
    }
  }
  grouping_.emplace(x.dtype, count_, x.count() / count_, executor);
  ScratchLayout layout;
  layout.add(grouping_->scratch_size());
  copy_ = layout.add(layout_.is_dense() ? 0 : x.byte_size());
  used_ = layout.add(count_, sizeof(uint32_t));
  slot_at_ = layout.add(sorted ? 0 : count_, sizeof(uint32_t));
  scratch_size_ = layout.size();
}

UniquePlan::Found UniquePlan::find(const std::byte* data, bool with_inverse, std::byte* scratch,
                                   const Executor& executor) const {
  if (!layout_.is_dense() || layout_.count() == 0) {
    Tensor source = layout_;
    source.data = data;
    copy_dense(source, scratch + copy_, executor);
    data = scratch + copy_;
  }
  const Groups groups = grouping_->run(data, with_inverse, scratch, executor);
  auto* used = buffer_at<uint32_t>(scratch, used_);
  int64_t count = 0;
  for (int64_t slot = 0; slot < groups.slot_count; ++slot) {
    used[count] = static_cast<uint32_t>(slot);
    count += groups.slots[slot].count != 0 ? 1 : 0;
  }
  const Found found{data, groups, count};
  if (!sorted_) order_by_appearance(found, scratch);
  return found;
}

void UniquePlan::order_by_appearance(const Found& found, std::byte* scratch) const {
  auto* used = buffer_at<uint32_t>(scratch, used_);
  auto* slot_at = buffer_at<uint32_t>(scratch, slot_at_);
  const Slot* slots = found.groups.slots;
  uint32_t last = 0;
  for (int64_t i = 0; i < found.count; ++i) last = std::max(last, slots[used[i]].first);
  std::fill_n(slot_at, last, UINT32_MAX);
  for (int64_t i = 0; i < found.count; ++i) slot_at[slots[used[i]].first] = used[i];
  for (int64_t member = 0, count = 0; member <= last; ++member) {
    used[count] = slot_at[member];
    count += slot_at[member] != UINT32_MAX ? 1 : 0;
  }
}

void UniquePlan::write(const Found& found, const UniqueOutputs& outputs, std::byte* scratch,
                       const Executor& executor) const {
  const auto* used = buffer_at<uint32_t>(scratch, used_);
  const double slice_cost = 3 + static_cast<double>(pieces_ * piece_bytes_) / 10;
  const int workers = executor.workers_for(static_cast<double>(found.count) * slice_cost);
  executor.for_ranges(found.count, workers, [&](int64_t begin, int64_t end, int) {
    if (outputs.values != nullptr) write_values(found, used, begin, end, outputs.values);
    const UniqueOutputs targets = outputs;
    Slot* slots = found.groups.slots;
    for (int64_t place = begin; place < end; ++place) {
      Slot& slot = slots[used[place]];
      if (targets.indices != nullptr) targets.indices[place] = slot.first;
      if (targets.counts != nullptr) targets.counts[place] = slot.count;
      slot.first = static_cast<uint32_t>(place);
    }
  });
  if (outputs.inverse != nullptr) {
    grouping_->look_up(found.groups, found.slices, outputs.inverse, executor);
  }
}

void UniquePlan::write_values(const Found& found, const uint32_t* used, int64_t begin, int64_t end,
                              std::byte* values) const {
  const Slot* slots = found.groups.slots;
  const int64_t slice_bytes = pieces_ * piece_bytes_;
  const auto copy_pieces = [&](auto bytes) {
    for (int64_t piece = 0; piece < pieces_; ++piece) {
      const std::byte* source = found.slices + piece * piece_bytes_;
      std::byte* target = values + piece * found.count * piece_bytes_;
      for (int64_t place = begin; place < end; ++place) {
        std::memcpy(target + static_cast<size_t>(place) * bytes,
                    source + slots[used[place]].first * slice_bytes, bytes);
      }
    }
  };
  if (slice_bytes == 0) return;
  if (piece_bytes_ != layout_.item_size()) return copy_pieces(static_cast<size_t>(piece_bytes_));
  with_width(layout_.item_size(),
             [&]<class T>(T) { copy_pieces(std::integral_constant<size_t, sizeof(T)>()); });
}

}  // namespace winnow::internal
