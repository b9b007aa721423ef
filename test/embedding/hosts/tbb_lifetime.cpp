// A host that limits oneTBB for a while, and at the end waits for it to shut down.
#include <oneapi/tbb/global_control.h>

#include "job.h"

int main() {
  using Control = tbb::global_control;
  tbb::task_scheduler_handle scheduler{tbb::attach{}};
  const winnow_api* api = winnow_get_api(WINNOW_API_VERSION);
  const winnow_context_options options{sizeof(options), 2};
  const Control two_threads(Control::max_allowed_parallelism, 2);
  load_job();
  for (int round = 0; round < 2; ++round) {
    winnow_session* session = open_job(api, &options);
    const long threads = process_status("Threads:");
    {
      const Control one_thread(Control::max_allowed_parallelism, 1);
      run_job(api, session, nullptr);
      CHECK(process_status("Threads:") <= threads);
    }
    run_job(api, session, nullptr);
    CHECK(process_status("Threads:") >= 2);
    api->session_destroy(session);
  }
  CHECK(tbb::finalize(scheduler, std::nothrow));
}
