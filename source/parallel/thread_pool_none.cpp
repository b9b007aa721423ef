#include "parallel/thread_pool.hpp"

namespace winnow::internal {

ThreadPool::ThreadPool() = default;
ThreadPool::~ThreadPool() = default;

winnow_parallel_for ThreadPool::parallel_for() const { return {}; }

}  // namespace winnow::internal
