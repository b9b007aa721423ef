#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "parallel/executor.hpp"
#include "parallel/thread_pool.hpp"
#include "platform/threads.hpp"

namespace winnow::internal {
namespace {

using Clock = std::chrono::steady_clock;
using Task = void (*)(void* task_data, size_t index);

// How long a shortage of threads or memory is taken to last.
constexpr std::chrono::milliseconds kRetryDelay{100};

size_t allowed_threads() {
  return tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
}

// A oneTBB arena, and threads of our own that take its tasks.
//
// oneTBB's workers start one another inside a noexcept function, so they abort the process when the
// system has no more threads. Every slot of this arena is reserved, which keeps them from starting.
class Team {
 public:
  explicit Team(size_t most_threads)
      : arena_(static_cast<int>(2 * most_threads), static_cast<unsigned>(2 * most_threads)),
        helpers_(most_threads - 1),
        most_callers_(most_threads + 1) {
    arena_.initialize();
  }

  void run(size_t count, Task task, void* task_data) {
    count = std::min(count, 1 + start_helpers(count - 1));
    // Without a free slot, `execute` would wait for another caller's run to end.
    const Caller caller(callers_);
    if (count < 2 || caller.number > most_callers_) return;
    arena_.execute([&] {
      // The host's cancellation doesn't reach these tasks, and a thread that waits here doesn't
      // pick up another session's.
      tbb::task_group_context group(tbb::task_group_context::isolated);
      tbb::this_task_arena::isolate([&] {
        tbb::parallel_for(
            size_t{0}, count, [&](size_t index) { task(task_data, index); },
            tbb::simple_partitioner(), group);
      });
    });
  }

  // No run is under way. If oneTBB lacks the memory to admit the calling thread, it throws before
  // anything has changed.
  void stop() {
    arena_.execute([&] {
      const std::lock_guard lock(mutex_);
      is_stopping_ = true;
      for (Helper& helper : helpers_) helper.last_task = tbb::task_handle();
    });
    stopped_.notify_all();
    for (size_t i = 0; i < started_; ++i) helpers_[i].thread.join();
  }

 private:
  struct Helper {
    Team* team = nullptr;
    Thread thread;
    tbb::task_handle last_task;
  };

  struct Caller {
    explicit Caller(std::atomic<size_t>& callers) : count(callers), number(++callers) {}
    ~Caller() { --count; }
    std::atomic<size_t>& count;
    size_t number;
  };

  // Returns how many helpers there are, which may be more or fewer than wanted.
  size_t start_helpers(size_t wanted) {
    wanted = std::min(wanted, helpers_.size());
    if (started_ >= wanted) return started_;
    const std::lock_guard lock(mutex_);
    const size_t stack_size =
        tbb::global_control::active_value(tbb::global_control::thread_stack_size);
    while (started_ < wanted && Clock::now() >= next_start_) {
      Helper& helper = helpers_[started_];
      helper.team = this;
      if (helper.thread.start(thread_main, &helper, stack_size)) {
        ++started_;
      } else {
        next_start_ = Clock::now() + kRetryDelay;
      }
    }
    return started_;
  }

  static void* thread_main(void* argument) noexcept {
    Helper& helper = *static_cast<Helper*>(argument);
    Team& team = *helper.team;
    use_cores_of_process();
    for (;;) {
      try {
        team.arena_.execute([&] { team.take_tasks(helper); });
        return nullptr;
      } catch (...) {
        std::unique_lock lock(team.mutex_);
        if (team.stopped_.wait_for(lock, kRetryDelay, [&] { return team.is_stopping_; })) {
          return nullptr;
        }
      }
    }
  }

  // A thread that waits for a task takes others from its arena, and sleeps when there are none. The
  // one that a helper waits for never runs: `stop` destroys it.
  void take_tasks(Helper& helper) {
    tbb::task_group group;
    {
      const std::lock_guard lock(mutex_);
      if (!is_stopping_) helper.last_task = group.defer([] {});
    }
    group.wait();
  }

  tbb::task_arena arena_;
  std::vector<Helper> helpers_;
  size_t most_callers_;
  std::atomic<size_t> callers_{0};
  std::atomic<size_t> started_{0};

  std::mutex mutex_;
  std::condition_variable stopped_;
  bool is_stopping_ = false;
  Clock::time_point next_start_;
};

// A forked child inherits these and oneTBB's state, locks included, but none of the threads. So
// only the process that made the first pool ever touches them.
std::mutex team_mutex;
std::atomic<Team*> team{nullptr};
size_t pool_count = 0;

Team& started_team() {
  if (Team* known = team.load()) return *known;
  // oneTBB leaves a destructor on each thread that has used it, and may be part of this module.
  keep_code_loaded();
  const std::lock_guard lock(team_mutex);
  if (team.load() == nullptr) {
    // The host's limit may be a passing one, so it does not shrink the team.
    const size_t most = std::max<size_t>(allowed_threads(), std::thread::hardware_concurrency());
    team = new Team(std::min<size_t>(most, Executor::kMostThreads));
  }
  return *team;
}

// The Executor finishes whatever is not run here, so in a forked child, or without threads or
// memory, it is enough to return.
void run_tasks(void* /*user_data*/, size_t count, Task task, void* task_data) noexcept {
  if (!in_first_process()) return;
  try {
    count = std::min(count, allowed_threads());
    if (count > 1) started_team().run(count, task, task_data);
  } catch (...) {
    return;
  }
}

}  // namespace

ThreadPool::ThreadPool() {
  if (!in_first_process()) return;
  const std::lock_guard lock(team_mutex);
  ++pool_count;
}

// A host's tbb::finalize fails while an arena exists, so the last pool takes the team along.
ThreadPool::~ThreadPool() {
  if (!in_first_process()) return;
  const std::lock_guard lock(team_mutex);
  if (--pool_count > 0 || team.load() == nullptr) return;
  try {
    team.load()->stop();
  } catch (...) {
    return;  // The team is whole, and serves the next pool.
  }
  delete team.exchange(nullptr);
}

winnow_parallel_for ThreadPool::parallel_for() const { return {run_tasks, nullptr}; }

}  // namespace winnow::internal
