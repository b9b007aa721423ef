#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <sched.h>
#include <unistd.h>

#include <mutex>
#include <thread>

#include "parallel/thread_pool.hpp"

namespace winnow::internal {
namespace {

// A forked child inherits oneTBB's state, locks included, but none of its workers. So only the
// process that made the first pool ever calls oneTBB.
bool in_first_process() {
  static std::atomic<pid_t> first{0};
  const pid_t self = getpid();
  pid_t known = 0;
  return first.compare_exchange_strong(known, self) || known == self;
}

}  // namespace

class ThreadPool::Arena {
 public:
  explicit Arena(int threads) : threads_(threads) { in_first_process(); }
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() {
    if (tbb::task_arena* arena = started_.load(); arena != nullptr && in_first_process()) {
      arena->~task_arena();
    }
  }

  // The Executor finishes whatever is not run here, so in a forked child, or when oneTBB can't get
  // a thread or memory, it is enough to return.
  static void run(void* self, size_t count, void (*task)(void*, size_t), void* task_data) noexcept {
    if (!in_first_process()) return;
    try {
      static_cast<Arena*>(self)->start().execute([&] {
        // Isolated both ways: the host's cancellation doesn't reach these tasks, and a thread that
        // waits here doesn't pick up another session's.
        tbb::task_group_context group(tbb::task_group_context::isolated);
        tbb::this_task_arena::isolate([&] {
          tbb::parallel_for(
              size_t{0}, count, [&](size_t index) { task(task_data, index); },
              tbb::simple_partitioner(), group);
        });
      });
    } catch (...) {
      return;
    }
  }

 private:
  tbb::task_arena& start() {
    if (tbb::task_arena* arena = started_.load(std::memory_order_acquire)) return *arena;
    const std::lock_guard lock(starting_);
    if (started_.load() == nullptr) {
      // oneTBB prints a warning when asked for more threads than it may have.
      const size_t allowed =
          tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
      started_ = new (storage_)
          tbb::task_arena(static_cast<int>(std::min(allowed, static_cast<size_t>(threads_))));
    }
    return *started_.load();
  }

  int threads_;
  std::mutex starting_;
  std::atomic<tbb::task_arena*> started_{nullptr};
  // Raw storage, because a forked child must not run the destructor.
  alignas(tbb::task_arena) std::byte storage_[sizeof(tbb::task_arena)];
};

ThreadPool::ThreadPool(const Allocator& allocator, int threads)
    : arena_(make_owned<Arena>(allocator, threads)) {}

ThreadPool::~ThreadPool() = default;

winnow_parallel_for ThreadPool::parallel_for() const { return {Arena::run, arena_.get()}; }

// oneTBB could tell, but asking it would start it.
int ThreadPool::core_count() {
#ifdef CPU_COUNT
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) == 0) return CPU_COUNT(&cores);
#endif
  return static_cast<int>(std::max(std::thread::hardware_concurrency(), 1U));
}

}  // namespace winnow::internal
