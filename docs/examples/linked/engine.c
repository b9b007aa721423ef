/* An engine that links Winnow, lends it threads and memory, and speaks DLPack. It labels each pixel
 * of a segmentation model's output. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <winnow/dlpack.h>

enum { kThreads = 4, kClasses = 21, kSide = 256, kPixels = kSide * kSide };

static void* allocate(void* user_data, size_t size, size_t alignment) {
  (void)user_data, (void)alignment; /* never above 64 */
  return aligned_alloc(64, (size + 63) / 64 * 64);
}

static void release(void* user_data, void* memory, size_t size) {
  (void)user_data, (void)size;
  free(memory);
}

typedef struct {
  void (*task)(void*, size_t);
  void* data;
  size_t index;
} Work;

static void* do_work(void* argument) {
  const Work* work = argument;
  work->task(work->data, work->index);
  return NULL;
}

/* A real engine would use its pool. Winnow makes up for a task whose thread doesn't start. */
static void parallel_for(void* user_data, size_t count, void (*task)(void*, size_t), void* data) {
  pthread_t threads[kThreads];
  Work work[kThreads];
  size_t started = 0;
  (void)user_data;
  for (size_t i = 1; i < count; ++i) {
    work[i] = (Work){task, data, i};
    started += pthread_create(&threads[started], NULL, do_work, &work[i]) == 0;
  }
  task(data, 0);
  while (started > 0) pthread_join(threads[--started], NULL);
}

int main(void) {
  static float scores[kClasses][kPixels];
  for (int pixel = 0; pixel < kPixels; ++pixel) scores[pixel % kClasses][pixel] = 1;
  const DLTensor model_output = {.data = scores,
                                 .device = {kDLCPU, 0},
                                 .ndim = 4,
                                 .dtype = {kDLFloat, 32, 1},
                                 .shape = (int64_t[]){1, kClasses, kSide, kSide}};

  const winnow_context_options options = {.struct_size = sizeof options,
                                          .threads = kThreads,
                                          .allocator = {allocate, release, NULL},
                                          .parallel_for = {parallel_for, NULL}};
  const winnow_attribute axis = winnow_int("axis", 1);
  winnow_context* context = NULL;
  winnow_session* session = NULL;
  winnow_tensor input;
  winnow_output outputs[2] = {{0}};
  DLTensor labels;
  winnow_error error;
  const int failed =
      winnow_context_create(&options, &context, &error) ||
      winnow_session_create_for_op(context, "ArgMax", &axis, 1, NULL, &session, &error) ||
      winnow_tensor_from_dlpack(&model_output, &input, &error) ||
      winnow_session_run(session, &input, 1, outputs, 2, NULL, &error) ||
      winnow_tensor_to_dlpack(&outputs[0].tensor, &labels, &error);
  if (failed) {
    fprintf(stderr, "%s\n", error.message);
  } else {
    const int64_t* label = labels.data;
    printf("%d x %d labels, from %d to %d\n", (int)labels.shape[1], (int)labels.shape[2],
           (int)label[0], (int)label[kPixels - 1]);
  }
  winnow_session_destroy(session);
  winnow_context_destroy(context);
  return failed;
}
