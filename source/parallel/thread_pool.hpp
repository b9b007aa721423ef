// A context's share in the process's threads, which exist for as long as some context has one.
#pragma once

#include "winnow/winnow.h"

namespace winnow::internal {

class ThreadPool {
 public:
  // Starts no thread.
  ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  // In the form of a host's parallel-for. Its `run` is null in a build without oneTBB.
  winnow_parallel_for parallel_for() const;
};

}  // namespace winnow::internal
