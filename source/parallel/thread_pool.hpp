// A context's own threads: a oneTBB arena, or nothing in a build without oneTBB.
#pragma once

#include "base/memory.hpp"

namespace winnow::internal {

class ThreadPool {
 public:
  // Starts no thread. The allocator must outlive the pool.
  ThreadPool(const Allocator& allocator, int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  // In the form of a host's parallel-for. Its `run` is null in a build without oneTBB.
  winnow_parallel_for parallel_for() const;

  // The cores that this process may use.
  static int core_count();

 private:
  class Arena;
  Owned<Arena> arena_;
};

}  // namespace winnow::internal
