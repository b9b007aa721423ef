/* An app that names a video clip from a quantised classifier's scores for each frame. The graph
 * stays in the program's read-only data, and runs on a thread with a 128 KB stack. */
#include <pthread.h>
#include <stdio.h>
#include <winnow/winnow.h>

extern const unsigned char tail_bytes[];
extern const size_t tail_size;

enum { kFrames = 30, kClasses = 1000, kStackSize = 128 * 1024 };

static void* name_clip(void* result) {
  static int8_t scores[kFrames][kClasses];
  for (int frame = 0; frame < kFrames; ++frame) scores[frame][frame % 3 ? 281 : frame] = 100;
  const winnow_tensor input = {scores, WINNOW_INT8, 2, (int64_t[]){kFrames, kClasses}, NULL};
  winnow_output output = {.buffer = result, .capacity = sizeof(int64_t)};

  const winnow_graph_options in_place = {.struct_size = sizeof in_place, .borrow_bytes = 1};
  winnow_graph* graph = NULL;
  winnow_session* session = NULL;
  winnow_error error;
  const int failed = winnow_graph_create(NULL, tail_bytes, tail_size, &in_place, &graph, &error) ||
                     winnow_session_create(NULL, graph, NULL, &session, &error) ||
                     winnow_session_run(session, &input, 1, &output, 1, NULL, &error);
  if (failed) fprintf(stderr, "%s\n", error.message);
  winnow_session_destroy(session);
  winnow_graph_destroy(graph);
  return failed ? NULL : result;
}

int main(void) {
  pthread_attr_t attributes;
  pthread_t thread;
  int64_t winner = 0;
  void* result = NULL;
  if (pthread_attr_init(&attributes) || pthread_attr_setstacksize(&attributes, kStackSize) ||
      pthread_create(&thread, &attributes, name_clip, &winner) || pthread_join(thread, &result) ||
      !result) {
    return 1;
  }
  printf("the clip shows class %d\n", (int)winner);
  return 0;
}
