// A host that has oneTBB tasks of its own, and calls Winnow from inside them.
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>

#include "job.h"

namespace {

constexpr int kRounds = 20;
const winnow_context_options kFourThreads{sizeof(winnow_context_options), 4};

// The host's pool, whose tasks belong to whatever group the caller is in.
void host_parallel_for(void* skipped, size_t count, void (*task)(void*, size_t), void* data) {
  std::atomic<size_t> done{0};
  tbb::parallel_for(size_t{0}, count, [&](size_t index) {
    task(data, index);
    ++done;
  });
  *static_cast<std::atomic<size_t>*>(skipped) += count - done;
}

enum class Cancel { never, before_the_run, from_another_task };

void run_in_tasks(const winnow_run_options* options, Cancel cancel) {
  const winnow_api* api = winnow_get_api(WINNOW_API_VERSION);
  tbb::task_group_context group;
  std::atomic<int> runs{0};
  const auto task = [&](int /*index*/) {
    winnow_session* session = open_job(api, &kFourThreads);
    const bool first = runs++ == 0;
    if (cancel == (first ? Cancel::before_the_run : Cancel::from_another_task)) {
      group.cancel_group_execution();
    }
    run_job(api, session, options);
    api->session_destroy(session);
  };
  tbb::parallel_for(0, 4, task, tbb::simple_partitioner(), group);
  CHECK(group.is_group_execution_cancelled() == (cancel != Cancel::never));
  CHECK(cancel == Cancel::never ? runs == 4 : runs > 0);
}

}  // namespace

int main() {
  load_job();
  std::atomic<size_t> skipped{0};
  const winnow_run_options lending{sizeof(winnow_run_options), {host_parallel_for, &skipped}};
  tbb::task_arena().execute([&] {
    for (int round = 0; round < kRounds; ++round) {
      for (const Cancel when : {Cancel::never, Cancel::before_the_run, Cancel::from_another_task}) {
        run_in_tasks(nullptr, when);
        run_in_tasks(&lending, when);
      }
    }
  });
  // Otherwise no cancellation ever reached Winnow's work.
  CHECK(skipped > 0);
}
