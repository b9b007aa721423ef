#include <dlfcn.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <sched.h>
#include <unistd.h>

#include <mutex>
#include <thread>
#include <utility>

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

// oneTBB's workers outlive every context, and would crash if a host unloaded the module that holds
// Winnow, and oneTBB with it. In a program, rather than a module, there is nothing to keep.
void keep_code_loaded() {
  Dl_info module;
  if (dladdr(reinterpret_cast<void*>(keep_code_loaded), &module) != 0 &&
      dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) == nullptr) {
    dlerror();
  }
}

// oneTBB 2021.8 loses some kilobytes with each arena that it destroys, so an arena passes from one
// context to the next. There are never more than were once in use together, for each size.
class ReusedArena {
 public:
  static ReusedArena* take(int threads) {
    {
      const std::lock_guard lock(spares_mutex);
      for (ReusedArena** link = &spares; *link != nullptr; link = &(*link)->next_) {
        if ((*link)->threads_ == threads) return std::exchange(*link, (*link)->next_);
      }
    }
    keep_code_loaded();
    return new ReusedArena(threads);
  }

  void give_back() {
    const std::lock_guard lock(spares_mutex);
    next_ = std::exchange(spares, this);
  }

  tbb::task_arena& get() { return arena_; }

 private:
  explicit ReusedArena(int threads) : arena_(threads), threads_(threads) {}

  static inline std::mutex spares_mutex;
  static inline ReusedArena* spares = nullptr;

  tbb::task_arena arena_;
  int threads_;
  ReusedArena* next_ = nullptr;
};

}  // namespace

class ThreadPool::Arena {
 public:
  explicit Arena(int threads) : threads_(threads) { in_first_process(); }
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() {
    if (started_.load() != nullptr && in_first_process()) started_.load()->give_back();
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
    ReusedArena* arena = started_.load(std::memory_order_acquire);
    if (arena != nullptr) return arena->get();
    // oneTBB prints a warning when asked for more threads than it may have.
    const size_t allowed =
        tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
    ReusedArena* taken =
        ReusedArena::take(static_cast<int>(std::min(allowed, static_cast<size_t>(threads_))));
    if (started_.compare_exchange_strong(arena, taken)) return taken->get();
    taken->give_back();
    return arena->get();
  }

  int threads_;
  std::atomic<ReusedArena*> started_{nullptr};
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
