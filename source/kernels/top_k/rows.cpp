#include "kernels/top_k/rows.hpp"

#include <bit>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/top_k/rows.cpp"
#include <hwy/foreach_target.h>

#include "kernels/keys/keys-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winnow::internal::HWY_NAMESPACE {
namespace {

HWY_NOINLINE void number_from_zero(int64_t* indices, int64_t count, const Executor& executor) {
  for (const auto [begin, end] : Stretches(count, executor)) {
    std::iota(indices + begin, indices + end, begin);
  }
}

template <class Key>
struct Threshold {
  Key key;
  int64_t reaching;  // how many keys are at it or above
  int64_t above;     // how many are above, if more than `most` reach it
};

// Bisects for a threshold that at least k keys reach. Either at most `most` do, or fewer than k are
// above it.
template <class Key>
HWY_NOINLINE Threshold<Key> find_threshold(Key* keys, int64_t count, int64_t k, int64_t most,
                                           const Executor& executor) {
  KeyRange<Key> range = key_range(keys, count, executor);
  pad_with_lowest(keys, count);
  int64_t reaching = count;
  int64_t above = 0;
  while (reaching > most && range.low != range.high) {
    const auto middle = static_cast<Key>(static_cast<uint64_t>(range.low) + range.width() / 2);
    const int64_t found = count_above(keys, count, middle, executor);
    const bool enough = found >= k;
    range.low = enough ? static_cast<Key>(middle + 1) : range.low;
    range.high = enough ? range.high : middle;
    reaching = enough ? found : reaching;
    above = enough ? above : found;
  }
  return {range.low, reaching, above};
}

// Keeps from k to `most` of the candidates, without a branch that depends on them. Without
// `kHasIndices` a candidate's index is its position.
template <bool kHasIndices, class Key>
HWY_NOINLINE int64_t narrow(Key* keys, int64_t* indices, int64_t count, int64_t k, int64_t most,
                            const Executor& executor) {
  const Threshold<Key> threshold = find_threshold(keys, count, k, most, executor);
  int64_t kept = 0;
  int64_t i = 0;
  const auto keep_if = [&](bool is_kept) {
    keys[kept] = keys[i];
    indices[kept] = kHasIndices ? indices[i] : i;
    kept += is_kept ? 1 : 0;
  };
  if (threshold.reaching <= most) {
    for (const auto [begin, end] : Stretches(count, executor)) {
      for (i = begin; i < end; ++i) keep_if(keys[i] >= threshold.key);
    }
    return kept;
  }
  int64_t ties = k - threshold.above;
  for (const auto [begin, end] : Stretches(count, executor)) {
    for (i = begin; i < end && ties > 0; ++i) {
      ties -= keys[i] == threshold.key ? 1 : 0;
      keep_if(keys[i] >= threshold.key);
    }
    for (; i < end && kept < k; ++i) keep_if(keys[i] > threshold.key);
    if (kept == k) break;
  }
  return kept;
}

template <class K, class Key = typename K::Key>
class Collector {
 public:
  Collector(const RowSelection::Plan& plan, const std::byte* row, Key threshold, std::byte* scratch)
      : keys_(plan.order),
        row_(row),
        k_(plan.k),
        threshold_(threshold),
        found_keys_(plan.keys.as<Key>(scratch)),
        found_indices_(plan.indices.in(scratch)),
        // No key is above the largest, so at that threshold the search ends once k are found.
        later_threshold_(threshold == plan.order.top ? threshold : static_cast<Key>(threshold + 1)),
        enough_(threshold == plan.order.top ? k_ : INT64_MAX) {}

  int64_t count() const { return count_; }
  bool is_done() const { return count_ >= enough_; }
  // Once k elements have reached the threshold, a later one has to pass it.
  Key threshold() const { return count_ < k_ ? threshold_ : later_threshold_; }

  // The row is at least a vector long.
  HWY_NOINLINE void collect(int64_t begin, int64_t end) {
    const K keys = keys_;
    const int64_t lanes = lane_count<Key>();
    for (; begin < end && !is_done(); begin += RowSelection::kStretch) {
      const int64_t size = std::min(end - begin, RowSelection::kStretch);
      const auto least = splat(threshold());
      const auto below = [&](int64_t offset) HWY_ATTR {
        return hn::Lt(load_keys(keys, row_, begin + offset), least);
      };
      const int64_t whole = size & -lanes;
      uint64_t failing = joined_mask_bits<Key>(whole, below);
      if (whole < size) {
        const int64_t offset = std::max(size - lanes, -begin);
        failing |= mask_bits<Key>(below(offset)) >> (whole - offset) << whole;
      }
      int64_t count = count_;
      for (uint64_t rest = ~failing & UINT64_MAX >> (64 - size); rest != 0; rest &= rest - 1) {
        const int64_t index = begin + std::countr_zero(rest);
        found_keys_[count] = keys.at(row_, index);
        found_indices_[count++] = index;
      }
      count_ = count;
    }
  }

 private:
  K keys_;
  const std::byte* row_;
  int64_t k_;
  Key threshold_;
  Key* found_keys_;
  int64_t* found_indices_;
  Key later_threshold_;
  int64_t enough_;
  int64_t count_ = 0;
};

// A group is one lane of a block of vectors. Elements before the first block and after the last
// are in no group, and are always looked at.
template <class K, class Key = typename K::Key>
int64_t collect_by_groups(const RowSelection::Plan& plan, const std::byte* row, int64_t length,
                          std::byte* scratch, const Executor& executor) {
  const K keys(plan.order);
  const int64_t lanes = lane_count<Key>();
  const int64_t block = plan.group_size * lanes;
  const int64_t head = plan.aligns ? elements_to_alignment<Key>(row) : 0;
  Key* maxima = plan.maxima.as<Key>(scratch);
  int64_t groups = 0;
  int64_t tail = head;
  Progress progress(executor);
  for (; tail + block <= length; tail += block, groups += lanes) {
    progress.advance(block);
    const VectorSpan span{row + tail * int64_t{sizeof(Key)}, lanes, block - lanes};
    store_vector<Key>(best_by_lane(keys, span), maxima, groups);
  }

  Collector<K> collector(
      plan, row, find_threshold(maxima, groups, plan.k, plan.most_groups, executor).key, scratch);
  collector.collect(0, head);
  for (int64_t group = 0; group < groups && !collector.is_done(); group += lanes) {
    const auto fails = hn::Lt(load_vector<Key>(maxima, group), splat(collector.threshold()));
    if (hn::AllTrue(Tag<Key>(), fails)) continue;
    const int64_t begin = head + group * plan.group_size;
    collector.collect(begin, begin + block);
    progress.advance(block);
  }
  collector.collect(tail, length);
  return collector.count();
}

template <class K, class Key = typename K::Key>
Candidates select_in_row(const RowSelection::Plan& plan, const std::byte* row, int64_t length,
                         std::byte* scratch, const Executor& executor) {
  Key* keys = plan.keys.as<Key>(scratch);
  int64_t* indices = plan.indices.in(scratch);
  int64_t count = length;
  if (plan.group_size != 0) {
    count = collect_by_groups<K>(plan, row, length, scratch, executor);
    if (count > plan.most) count = narrow<true>(keys, indices, count, plan.k, plan.most, executor);
  } else {
    store_keys(K(plan.order), row, length, keys, executor);
    if (count > plan.most) {
      count = narrow<false>(keys, indices, count, plan.k, plan.most, executor);
    } else {
      number_from_zero(indices, count, executor);
    }
  }
  return {plan.keys.in(scratch), indices, count};
}

RowSelection::Kernel choose_selection(const Order& order, int64_t* lanes) {
  return with_keys(order, [&]<class K>(K) HWY_ATTR -> RowSelection::Kernel {
    *lanes = lane_count<typename K::Key>();
    return select_in_row<K>;
  });
}

}  // namespace
}  // namespace winnow::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace winnow::internal {

HWY_EXPORT(choose_selection);

RowSelection::RowSelection(const Order& order, int64_t length, int64_t k, int64_t most)
    : plan_{order, k, most} {
  int64_t lanes = 0;
  kernel_ = HWY_DYNAMIC_DISPATCH(choose_selection)(order, &lanes);
  if (length > most) choose_groups(length, lanes);

  ScratchLayout layout;
  if (plan_.group_size == 0) {
    plan_.keys = layout.add_bytes(length, order.size);
    plan_.indices = layout.add<int64_t>(std::min(length, most) + 1);
  } else {
    // The groups that pass the threshold, the elements in no group, and the ties that were wanted.
    const int64_t capacity =
        std::min(length, (plan_.most_groups + lanes) * plan_.group_size + lanes + k + kStretch);
    plan_.maxima = layout.add_bytes(length / plan_.group_size, order.size);
    plan_.keys = layout.add_bytes(capacity, order.size);
    plan_.indices = layout.add<int64_t>(capacity);
  }
  scratch_size_ = layout.size();
}

// Bisecting costs length / group_size, and collecting k * group_size.
void RowSelection::choose_groups(int64_t length, int64_t lanes) {
  plan_.aligns = length >= 64 * lanes;
  plan_.most_groups = plan_.k + plan_.k / 8 + 1;
  int64_t size = 4;
  while (size < 1024 && size * size * 2 <= length / plan_.k / (size < 32 ? 1 : 16)) size *= 2;
  const int64_t grouped = length - 1 - (plan_.aligns ? lanes : 0);
  while (size >= 4 && grouped / (size * lanes) * lanes < 2 * plan_.k) size /= 2;
  if (size >= 4) plan_.group_size = size;
}

}  // namespace winnow::internal
#endif
