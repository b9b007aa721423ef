// Two ways for a long loop on one thread to look for a cancellation. Both fail as
// Executor::check_cancelled does.
#pragma once

#include <cstdint>

#include "parallel/executor.hpp"
#include "platform/compiler.hpp"

namespace winnow::internal {

// This many steps take from microseconds to a few milliseconds, if a step is at most a cache miss.
inline constexpr int64_t kStepsBetweenChecks = 1 << 16;

// Cuts a range into stretches, with a check before all but the last, so that the inner loop stays
// as it is:
//
//   for (const auto [begin, end] : Stretches(count, executor)) {
//     for (int64_t i = begin; i < end; ++i) ...
//
// Stretches begin at multiples of `length` from the start, and the last takes the remainder too. So
// whole vectors stay whole, and no stretch is short unless the range is. A run that can't be
// cancelled gets one stretch, so results must not depend on the cuts.
class Stretches {
 public:
  struct Stretch {
    int64_t begin;
    int64_t end;
  };
  struct End {};

  Stretches(int64_t count, const Executor& executor) : Stretches(0, count, executor) {}
  Stretches(int64_t begin, int64_t end, const Executor& executor,
            int64_t length = kStepsBetweenChecks)
      : executor_(&executor), length_(length), end_(end), current_{begin, begin} {}

  Stretches begin() const { return *this; }
  static End end() { return {}; }
  bool operator!=(End) const { return current_.begin < end_; }
  void operator++() { current_.begin = current_.end; }
  Stretch operator*() {
    const bool is_last = end_ - current_.begin < 2 * length_;
    current_.end = is_last ? end_ : check_and_cut(*executor_, current_.begin + length_, end_);
    return current_;
  }

 private:
  // Out of line, since the loops that use it are compiled for many types and instruction sets.
  WINNOW_COLD static int64_t check_and_cut(const Executor& executor, int64_t cut, int64_t end);

  const Executor* executor_;
  int64_t length_;
  int64_t end_;
  Stretch current_;
};

// For a loop whose turns differ in cost, or that has no plain range: it counts the steps.
class Progress {
 public:
  explicit Progress(const Executor& executor) : executor_(executor) {}

  void advance(int64_t steps = 1) {
    steps_ += steps;
    if (steps_ < kStepsBetweenChecks) [[likely]]
      return;
    steps_ = 0;
    executor_.check_cancelled();
  }

 private:
  const Executor& executor_;
  int64_t steps_ = 0;
};

}  // namespace winnow::internal
