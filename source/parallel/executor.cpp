#include "parallel/executor.hpp"

#include <atomic>

#include "base/float_mode.hpp"

namespace winnow::internal {

// The parallel-for gets one task for each worker, and the workers take ranges from one counter.
// That balances the load when a thread starts late, gives each worker its own scratch, and lets
// the caller finish the job if the parallel-for was cancelled.
void Executor::share(int64_t count, int workers, RangeFunction function,
                     const void* closure) const {
  struct Job {
    int64_t count;
    int64_t workers;
    RangeFunction function;
    const void* closure;
    std::atomic<int64_t> next{0};
  };
  const auto work = [](void* data, size_t worker) {
    const DefaultFloatMode float_mode;
    Job& job = *static_cast<Job*>(data);
    int64_t begin = job.next.load(std::memory_order_relaxed);
    while (begin < job.count) {
      // Long ranges at first keep the prefetchers going; short ones at the end even out.
      const int64_t end = begin + std::max<int64_t>((job.count - begin) / (2 * job.workers), 1);
      if (!job.next.compare_exchange_weak(begin, end, std::memory_order_relaxed)) continue;
      job.function(job.closure, begin, end, static_cast<int>(worker));
      begin = job.next.load(std::memory_order_relaxed);
    }
  };
  Job job{count, std::min<int64_t>(workers, count), function, closure};
  parallel_for_.run(parallel_for_.user_data, static_cast<size_t>(job.workers), work, &job);
  work(&job, 0);
}

}  // namespace winnow::internal
