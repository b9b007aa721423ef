#include <thread>

#include "parallel/thread_pool.hpp"

namespace winnow::internal {

class ThreadPool::Arena {};

ThreadPool::ThreadPool(const Allocator& /*allocator*/, int /*threads*/) {}
ThreadPool::~ThreadPool() = default;

winnow_parallel_for ThreadPool::parallel_for() const { return {}; }

int ThreadPool::core_count() {
  return static_cast<int>(std::max(std::thread::hardware_concurrency(), 1U));
}

}  // namespace winnow::internal
