// A host's way to end a run early.
#pragma once

#include <atomic>
#include <cstdint>

namespace winnow::internal {

// One for each run that has a callback. Any of the run's threads may use it.
class Cancellation {
 public:
  using Callback = int32_t (*)(void* user_data);

  void start(Callback callback, void* user_data) {
    callback_ = callback;
    user_data_ = user_data;
    is_requested_.store(false, std::memory_order_relaxed);
  }

  // Asks the host, unless it has said yes before.
  bool poll() {
    if (!is_requested() && callback_(user_data_) != 0) {
      is_requested_.store(true, std::memory_order_relaxed);
    }
    return is_requested();
  }
  bool is_requested() const { return is_requested_.load(std::memory_order_relaxed); }

 private:
  Callback callback_ = nullptr;
  void* user_data_ = nullptr;
  std::atomic<bool> is_requested_{false};
};

}  // namespace winnow::internal
