#include "kernels/detection/lazy_ranking.hpp"

#include <cmath>

#include "parallel/polling.hpp"

namespace winnow::internal {
namespace {

// Writes the keys of the scores at `positions`, and drops from both those outside [low, high].
int64_t collect_keys(const Order& order, const std::byte* row, int64_t low, int64_t high,
                     uint32_t* positions, int64_t count, int64_t* found, const Executor& executor) {
  return with_keys(order, [&]<class K>(K) {
    const K keys(order);
    const uint64_t width = static_cast<uint64_t>(high) - static_cast<uint64_t>(low);
    int64_t kept = 0;
    for (const auto [first, stop] : Stretches(count, executor)) {
      for (int64_t i = first; i < stop; ++i) {
        const uint32_t position = positions[i];
        const int64_t key = keys.at(row, position);
        found[kept] = key;
        positions[kept] = position;
        kept += static_cast<uint64_t>(key) - static_cast<uint64_t>(low) <= width ? 1 : 0;
      }
    }
    return kept;
  });
}

}  // namespace

LazyRankingPlan::LazyRankingPlan(DType dtype, int64_t length)
    : dtype_(dtype),
      order_(dtype, Prefer::largest, Nans::lose),
      length_(length),
      sample_size_(std::min(length, std::clamp<int64_t>(length / 128, 32, 4096))),
      bitmasker_(element_size(dtype)),
      sort_(sizeof(int64_t), length) {
  ScratchLayout layout;
  sort_scratch_ = layout.add_bytes(sort_.scratch_size());
  words_ = layout.add<uint64_t>(Bitmasker::word_count(length));
  positions_ = layout.add<uint32_t>(length + Bitmasker::kListSlack);
  keys_ = layout.add<int64_t>(length);
  sample_ = layout.add<int64_t>(sample_size_);
  scratch_size_ = layout.size();
}

int64_t LazyRankingPlan::key_of(const void* score) const {
  uint32_t position = 0;
  int64_t key = 0;
  collect_keys(order_, static_cast<const std::byte*>(score), INT64_MIN, INT64_MAX, &position, 1,
               &key, Executor());
  return key;
}

std::optional<int64_t> LazyRankingPlan::least_key(std::optional<double> threshold) const {
  std::byte score[8] = {};
  if (is_float(dtype_)) {
    if (!threshold) return order_.nan_key + 1;
    store_real(*threshold, dtype_, score);
    const int64_t nearest = key_of(score);
    if (load_real(dtype_, score) > *threshold) return nearest;
    return nearest < order_.top ? std::optional(nearest + 1) : std::nullopt;
  }
  // An integer's key is its value plus that of zero.
  const int64_t zero = key_of(score);
  const int64_t lowest = dtype_ == WINNOW_BOOL ? 0 : order_.floor;
  const double start = static_cast<double>(lowest) - static_cast<double>(zero);
  if (!threshold || *threshold < start) return lowest;
  const double failing = std::floor(*threshold);
  if (failing >= static_cast<double>(order_.top) - static_cast<double>(zero)) return std::nullopt;
  const auto value = failing < 0 ? static_cast<uint64_t>(static_cast<int64_t>(failing))
                                 : static_cast<uint64_t>(failing);
  return static_cast<int64_t>(value + static_cast<uint64_t>(zero) + 1);
}

// Passes every score from `key` up, and perhaps some NaNs.
BitmaskRule LazyRankingPlan::rule_from(int64_t key) const {
  const auto bits = static_cast<uint64_t>(key);
  if (dtype_ == WINNOW_BOOL) return {UINT64_MAX, bits, UINT8_MAX};
  if (!is_float(dtype_)) {
    const auto flip = static_cast<uint64_t>(order_.flip);
    return {UINT64_MAX, bits ^ flip, static_cast<uint64_t>(order_.top) ^ flip};
  }
  const auto magnitude = static_cast<uint64_t>(std::abs(key - order_.zero_key));
  const uint64_t sign = uint64_t{1} << (8 * order_.size - 1);
  if (key > order_.zero_key) return {UINT64_MAX, magnitude, sign - 1};
  return {UINT64_MAX, 0, sign | magnitude};
}

Ranking::Ranking(const LazyRankingPlan& plan, const std::byte* row, int64_t least_key,
                 int64_t wanted, std::byte* scratch, const Executor& executor)
    : plan_(plan),
      executor_(executor),
      row_(row),
      scratch_(scratch),
      least_(least_key),
      set_bits_(fill_bitmask_from(least_key)) {
  const int64_t first_round = 2 * wanted + 32;
  if (set_bits_ < 3 * first_round) return;
  take_sample();
  sample_rank_ = divide_up(first_round * plan.sample_size_, plan.length_);
}

int64_t Ranking::fill_bitmask_from(int64_t key) {
  return plan_.bitmasker_.fill(row_, plan_.length_, plan_.rule_from(key), plan_.words_.in(scratch_),
                               executor_);
}

void Ranking::take_sample() {
  const int64_t size = plan_.sample_size_;
  auto* positions = plan_.positions_.in(scratch_);
  auto* keys = plan_.keys_.in(scratch_);
  // An odd spacing does not keep to one column of a grid of anchors.
  const int64_t spacing = (plan_.length_ / size - 1) | 1;
  for (int64_t i = 0; i < size; ++i) positions[i] = static_cast<uint32_t>(i * spacing);
  collect_keys(plan_.order_, row_, INT64_MIN, INT64_MAX, positions, size, keys, executor_);
  const int64_t* order = plan_.sort_.run(plan_.keys_.bytes_in(scratch_), size,
                                         plan_.sort_scratch_.in(scratch_), executor_);
  auto* sample = plan_.sample_.in(scratch_);
  for (int64_t i = 0; i < size; ++i) sample[i] = keys[order[i]];
}

std::span<const int64_t> Ranking::sort_passing(int64_t threshold) {
  auto* positions = plan_.positions_.in(scratch_);
  plan_.bitmasker_.list(plan_.words_.in(scratch_), plan_.length_, set_bits_, positions, executor_);
  const int64_t count = collect_keys(plan_.order_, row_, threshold, highest_, positions, set_bits_,
                                     plan_.keys_.in(scratch_), executor_);
  if (count == 0) return {};
  int64_t* order = plan_.sort_.run(plan_.keys_.bytes_in(scratch_), count,
                                   plan_.sort_scratch_.in(scratch_), executor_);
  for (const auto [first, stop] : Stretches(count, executor_)) {
    for (int64_t i = first; i < stop; ++i) order[i] = positions[order[i]];
  }
  return {order, static_cast<size_t>(count)};
}

std::span<const int64_t> Ranking::next_round() {
  while (!is_finished_ && set_bits_ > 0) {
    int64_t threshold = least_;
    if (sample_rank_ > 0) {
      if (sample_rank_ < plan_.sample_size_ / 2) {
        threshold = std::max(threshold, plan_.sample_.in(scratch_)[sample_rank_]);
      }
      sample_rank_ *= 4;
      if (threshold > highest_) continue;
      set_bits_ = fill_bitmask_from(threshold);
    }
    const std::span<const int64_t> positions = sort_passing(threshold);
    is_finished_ = threshold == least_;
    if (!is_finished_) highest_ = threshold - 1;
    if (!positions.empty()) return positions;
  }
  return {};
}

}  // namespace winnow::internal
