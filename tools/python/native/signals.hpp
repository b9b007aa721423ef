// Python's signal handlers during a long run.
#pragma once

#include <thread>

#include "gil.hpp"

namespace winnow::python {

// Called once, when the module is imported.
void track_main_thread();

// Says when a run should stop to look for signals. Python tells of one only to its main thread, and
// only with the GIL held, so the looks are far apart.
class SignalWatch {
 public:
  // Any of the run's threads may ask. It is only ever true on the calling one.
  bool is_due() {
    // A tiny run asks only at its start, before other threads join, and never pays for the clock.
    if (thread_ == std::thread::id()) {
      thread_ = std::this_thread::get_id();
      return false;
    }
    if (std::this_thread::get_id() != thread_) return false;
    const Clock::time_point now = Clock::now();
    if (due_ == Clock::time_point()) due_ = now + kShortestPause;
    return now >= due_;
  }

  // Runs the handlers of pending signals, and throws what one raises. It may acquire `gil`.
  void run_handlers(Gil& gil);

 private:
  static constexpr std::chrono::milliseconds kShortestPause{20};
  static constexpr std::chrono::milliseconds kLongestPause{500};
  // A run works this many times as long as it waited for a busy thread to give up the GIL.
  static constexpr int kWorkPerWait = 9;

  std::thread::id thread_;
  Clock::time_point due_;
};

}  // namespace winnow::python
