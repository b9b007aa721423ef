/* Forks while another thread is running a session of its own, as a busy server would. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "job.h"

enum { kForks = 50, kSecondsBeforeHung = 60 };
static const winnow_api* api;
static atomic_bool stopping;

static void* keep_busy(void* session) {
  while (!stopping) run_job(api, session, NULL);
  return NULL;
}

/* Leaves by exit, so that the libraries' static destructors run too. */
static void be_child(winnow_session* inherited) {
  alarm(kSecondsBeforeHung);
  winnow_session* fresh = open_job(api, NULL);
  run_job(api, inherited, NULL);
  run_job(api, fresh, NULL);
  api->session_destroy(inherited);
  api->session_destroy(fresh);
  exit(0);
}

int main(void) {
  api = winnow_get_api(WINNOW_API_VERSION);
  load_job();
  winnow_session* session = open_job(api, NULL);
  winnow_session* other = open_job(api, NULL);
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, keep_busy, other) == 0);
  for (int i = 0; i < kForks; ++i) {
    run_job(api, session, NULL);
    const pid_t child = fork();
    if (child == 0) be_child(session);
    int status = -1;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
  }
  stopping = 1;
  CHECK(pthread_join(thread, NULL) == 0);
  api->session_destroy(session);
  api->session_destroy(other);
  return 0;
}
