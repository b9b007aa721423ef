// A host's parallel-for that starts a thread for each task. ThreadSanitizer sees all that it does.
#pragma once

#include <thread>
#include <vector>

#include "winnow/winnow.h"

namespace winnow::test {

inline winnow_parallel_for new_threads() {
  return {[](void* /*user_data*/, size_t count, void (*task)(void*, size_t), void* task_data) {
    std::vector<std::thread> threads;
    for (size_t i = 0; i < count; ++i) threads.emplace_back(task, task_data, i);
    for (std::thread& thread : threads) thread.join();
  }};
}

}  // namespace winnow::test
