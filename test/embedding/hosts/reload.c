/* Loads a library, does the job and unloads it, over and over. It links neither Winnow, nor its
 * dependencies, nor the C++ runtime. Usage: reload LIBRARY ENTRY_POINT THREADS ROUNDS */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "job.h"

/* Returns how many threads there were after the run. */
static long load_run_and_unload(const char* path, const char* entry_point, int threads) {
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library) give_up(__FILE__, __LINE__, dlerror());
  const winnow_api* (*get_api)(uint32_t);
  *(void**)&get_api = dlsym(library, entry_point);
  CHECK(get_api);
  const winnow_api* api = get_api(WINNOW_API_VERSION);
  const winnow_context_options options = {.struct_size = sizeof options, .threads = threads};
  winnow_session* session = open_job(api, &options);
  run_job(api, session, NULL);
  const long thread_count = process_status("Threads:");
  api->session_destroy(session);
  CHECK(dlclose(library) == 0);
  return thread_count;
}

/* Prints for each round its threads, and the resident kilobytes after it. */
int main(int argc, char** argv) {
  CHECK(argc == 5);
  load_job();
  for (long round = strtol(argv[4], NULL, 10); round > 0; --round) {
    const long threads = load_run_and_unload(argv[1], argv[2], (int)strtol(argv[3], NULL, 10));
    printf("%ld %ld\n", threads, process_status("VmRSS:"));
  }
  return 0;
}
