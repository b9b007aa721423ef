// Spreads a run's work over whichever parallel-for it was given.
#pragma once

#include <algorithm>
#include <cstdint>

#include "parallel/cancellation.hpp"
#include "winnow/winnow.h"

namespace winnow::internal {

class Executor {
 public:
  // Scratch memory grows with the count, and no kernel gains from more.
  static constexpr int kMostThreads = 256;

  Executor() = default;
  Executor(const winnow_parallel_for& parallel_for, int threads,
           Cancellation* cancellation = nullptr)
      : parallel_for_(parallel_for),
        cancellation_(cancellation),
        threads_(parallel_for.run != nullptr ? threads : 1) {}

  int threads() const { return threads_; }
  Executor limited_to(int threads) const {
    return {parallel_for_, std::clamp(threads, 1, threads_), cancellation_};
  }
  Executor with(Cancellation* cancellation) const {
    return {parallel_for_, threads_, cancellation};
  }

  bool can_be_cancelled() const { return cancellation_ != nullptr; }

  // Fails with WINNOW_CANCELLED if the host asks for that. A loop that may take more than a few
  // milliseconds calls it now and then, unless its steps are the ranges of `for_ranges`. See
  // polling.hpp.
  void check_cancelled() const {
    if (cancellation_ != nullptr) poll();
  }

  // How many workers pay off for a job that one thread does in about `nanoseconds`.
  int workers_for(double nanoseconds) const {
    return static_cast<int>(
        std::clamp<double>(nanoseconds / kLeastWorkerNanoseconds, 1.0, threads_));
  }

  // Calls work(begin, end, worker) for ranges that together cover [0, count) once. Calls that run
  // at the same time have different `worker` numbers, all below `workers`. `work` throws only
  // through `check_cancelled`, and its results must not depend on how the ranges fall. If the run
  // is cancelled, this fails once no call is running.
  template <class Work>
  void for_ranges(int64_t count, int workers, const Work& work) const {
    if ((workers <= 1 || count <= 1) && cancellation_ == nullptr) {
      if (count > 0) work(int64_t{0}, count, 0);
      return;
    }
    const auto call = [](const void* closure, int64_t begin, int64_t end, int worker) {
      (*static_cast<const Work*>(closure))(begin, end, worker);
    };
    distribute(count, workers, call, &work);
  }

 private:
  class Job;
  using RangeFunction = void (*)(const void* closure, int64_t begin, int64_t end, int worker);

  // Waking a sleeping thread costs the caller several microseconds.
  static constexpr double kLeastWorkerNanoseconds = 20'000;

  void distribute(int64_t count, int workers, RangeFunction function, const void* closure) const;
  void poll() const;
  [[noreturn]] static void fail_cancelled();

  winnow_parallel_for parallel_for_{};
  Cancellation* cancellation_ = nullptr;
  int threads_ = 1;
};

}  // namespace winnow::internal
