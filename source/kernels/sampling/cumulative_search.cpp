#include "kernels/sampling/cumulative_search.hpp"

#include <bit>
#include <numeric>

#include "platform/compiler.hpp"

namespace winnow::internal {
namespace {

constexpr int64_t kMostSorted = 128;
constexpr int kDigitBits = 10;
constexpr int64_t kBuckets = 1 << kDigitBits;

// Partitions keys into buckets, the largest into the first.
struct Digits {
  explicit Digits(const KeyBounds& bounds)
      : high(bounds.high),
        shift(std::max(static_cast<int>(std::bit_width(bounds.width())) - kDigitBits, 0)) {}

  int64_t of(int32_t key) const { return (high - key) >> shift; }

  BitmaskRule rule_for(int64_t bucket) const {
    const int64_t lowest = std::max<int64_t>(high - ((bucket + 1) << shift) + 1, INT32_MIN);
    return {UINT64_MAX, static_cast<uint64_t>(lowest),
            static_cast<uint64_t>(high - (bucket << shift))};
  }

  int64_t high;
  int shift;
};

// The first of `count` masses at which their sum with `before` exceeds `target`, or the last that
// is not 0. Adds to `before` those that precede it.
template <class Mass>
int64_t walk(int64_t count, const Mass& mass_at, double target, double& before,
             const Executor& executor) {
  int64_t found = 0;
  double sum = before;
  for (const auto [begin, end] : Stretches(count, executor)) {
    for (int64_t i = begin; i < end; ++i) {
      if (sum > target) return found;
      const double mass = mass_at(i);
      if (mass == 0) continue;
      found = i;
      before = sum;
      sum += mass;
    }
  }
  return found;
}

}  // namespace

CumulativeSearchPlan::CumulativeSearchPlan(int64_t capacity, ScratchLayout& layout)
    : order_(Order::sorting(WINNOW_FLOAT32, Prefer::largest)),
      scans_(order_),
      sort_(sizeof(float), kMostSorted),
      bitmasker_(sizeof(int32_t)),
      keys_(layout.add<int32_t>(capacity)),
      words_(layout.add<uint64_t>(Bitmasker::word_count(capacity))),
      listed_(layout.add<uint32_t>(capacity + Bitmasker::kListSlack)),
      positions_(layout.add<uint32_t>(capacity)),
      narrowed_keys_(layout.add<int32_t>(capacity)),
      buckets_(layout.add<double>(2 * kBuckets)),
      sort_scratch_(layout.add_bytes(sort_.scratch_size())) {}

// The first round's buckets serve every search, so they are filled here.
CumulativeSearch::CumulativeSearch(const CumulativeSearchPlan& plan, const float* logits,
                                   const float* weights, int64_t count, std::byte* scratch,
                                   const Executor& executor)
    : plan_(plan), executor_(executor), weights_(weights), count_(count), scratch_(scratch) {
  plan.scans_.store_long(plan.order_, reinterpret_cast<const std::byte*>(logits), count,
                         plan.keys_.bytes_in(scratch), executor_);
  if (count <= kMostSorted) return;
  bounds_ = plan.scans_.bounds_long(plan.keys_.bytes_in(scratch), count, executor_);
  const int32_t* keys = plan.keys_.in(scratch);
  double* buckets = plan.buckets_.in(scratch);
  std::fill_n(buckets, kBuckets, 0);
  const Digits digits(bounds_);
  for (const auto [first, stop] : Stretches(count, executor_)) {
    WINNOW_UNROLL(4)
    for (int64_t i = first; i < stop; ++i) buckets[digits.of(keys[i])] += weights[i];
  }
}

CumulativeSearch::Found CumulativeSearch::first_past(double target) const {
  const int32_t* keys = plan_.keys_.in(scratch_);
  int32_t* narrowed = plan_.narrowed_keys_.in(scratch_);
  uint64_t* words = plan_.words_.in(scratch_);
  uint32_t* listed = plan_.listed_.in(scratch_);
  uint32_t* positions = plan_.positions_.in(scratch_);
  double* const first_buckets = plan_.buckets_.in(scratch_);
  double* buckets = first_buckets;
  KeyBounds bounds = bounds_;
  int64_t count = count_;
  double before = 0;
  if (count <= kMostSorted) std::iota(positions, positions + count, 0);

  for (bool is_first = true; count > kMostSorted; is_first = false) {
    const Digits digits(bounds);
    if (!is_first) {
      buckets = first_buckets + kBuckets;
      std::fill_n(buckets, kBuckets, 0);
      for (const auto [first, stop] : Stretches(count, executor_)) {
        for (int64_t i = first; i < stop; ++i)
          buckets[digits.of(keys[i])] += weights_[positions[i]];
      }
    }
    const int64_t bucket = walk(
        kBuckets, [&](int64_t i) { return buckets[i]; }, target, before, executor_);
    const int64_t kept = plan_.bitmasker_.fill(reinterpret_cast<const std::byte*>(keys), count,
                                               digits.rule_for(bucket), words, executor_);
    plan_.bitmasker_.list(words, count, kept, listed, executor_);
    for (const auto [first, stop] : Stretches(kept, executor_)) {
      for (int64_t i = first; i < stop; ++i) {
        narrowed[i] = keys[listed[i]];
        positions[i] = is_first ? listed[i] : positions[listed[i]];
      }
    }
    keys = narrowed;
    count = kept;
    bounds = plan_.scans_.bounds_long(reinterpret_cast<const std::byte*>(keys), count, executor_);
    if (bounds.width() == 0) break;
  }

  // More are left only if they are all equal, and so in order already.
  const int64_t* order = count > kMostSorted
                             ? nullptr
                             : plan_.sort_.run(reinterpret_cast<const std::byte*>(keys), count,
                                               plan_.sort_scratch_.in(scratch_), executor_);
  const auto position_at = [&](int64_t i) { return positions[order != nullptr ? order[i] : i]; };
  const int64_t position = position_at(walk(
      count, [&](int64_t i) { return weights_[position_at(i)]; }, target, before, executor_));
  return {position, before + weights_[position]};
}

}  // namespace winnow::internal
