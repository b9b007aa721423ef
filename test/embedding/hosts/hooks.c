/* Lends Winnow an allocator and a parallel-for, and watches the C library's heap and the process's
 * threads to see that it uses nothing else. */
#include <errno.h>
#include <stdlib.h>

#include "job.h"

static long heap_calls, hook_calls, live_bytes, parallel_calls;

/* These take the place of glibc's for the whole process, operator new included. */
// NOLINTBEGIN(bugprone-reserved-identifier,readability-*,cert-*)
void* __libc_memalign(size_t alignment, size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* memory, size_t size);

void* aligned_alloc(size_t alignment, size_t size) {
  return ++heap_calls, __libc_memalign(alignment, size);
}
void* malloc(size_t size) { return aligned_alloc(16, size); }
void* calloc(size_t count, size_t size) { return ++heap_calls, __libc_calloc(count, size); }
void* realloc(void* memory, size_t size) { return ++heap_calls, __libc_realloc(memory, size); }
int posix_memalign(void** memory, size_t alignment, size_t size) {
  *memory = aligned_alloc(alignment, size);
  return *memory ? 0 : ENOMEM;
}
// NOLINTEND(bugprone-reserved-identifier,readability-*,cert-*)

static void* allocate(void* user_data, size_t size, size_t alignment) {
  (void)user_data;
  ++hook_calls;
  live_bytes += (long)size;
  return __libc_memalign(alignment, size);
}

static void release(void* user_data, void* memory, size_t size) {
  (void)user_data;
  live_bytes -= (long)size;
  free(memory);
}

static void parallel_for(void* user_data, size_t count, void (*task)(void*, size_t), void* data) {
  (void)user_data;
  ++parallel_calls;
  while (count > 0) task(data, --count);
}

int main(void) {
  const winnow_api* api = winnow_get_api(WINNOW_API_VERSION);
  load_job();

  heap_calls = 0;
  const winnow_context_options options = {.struct_size = sizeof options,
                                          .threads = 4,
                                          .allocator = {allocate, release, NULL},
                                          .parallel_for = {parallel_for, NULL}};
  winnow_session* session = open_job(api, &options);
  run_job(api, session, NULL);
  CHECK(hook_calls > 0 && parallel_calls > 0);
  hook_calls = 0;
  for (int i = 0; i < 10; ++i) run_job(api, session, NULL);
  CHECK(hook_calls == 0);
  api->session_destroy(session);
  CHECK(live_bytes == 0);
  CHECK(heap_calls == 0);
  CHECK(process_status("Threads:") == 1);

  /* Without the hooks the same watch does see Winnow, until a run is warm. */
  const winnow_context_options one_thread = {.struct_size = sizeof one_thread, .threads = 1};
  heap_calls = 0;
  session = open_job(api, &one_thread);
  run_job(api, session, NULL);
  CHECK(heap_calls > 0);
  heap_calls = 0;
  run_job(api, session, NULL);
  CHECK(heap_calls == 0);
  api->session_destroy(session);
  return 0;
}
