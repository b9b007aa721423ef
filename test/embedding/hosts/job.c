#include "job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK_OK(call) ((call) == WINNOW_OK ? (void)0 : give_up(__FILE__, __LINE__, error.message))

typedef struct {
  char* bytes;
  size_t size;
} File;

enum { kMostOutputs = 16 };
static File graph_file, scores, answer;

void give_up(const char* file, int line, const char* problem) {
  fprintf(stderr, "%s:%d: %s\n", file, line, problem);
  _Exit(1);
}

static File read_file(const char* path) {
  FILE* stream = fopen(path, "rb");
  CHECK(stream && fseek(stream, 0, SEEK_END) == 0);
  const size_t size = (size_t)ftell(stream);
  const File file = {malloc(size), size};
  CHECK(fseek(stream, 0, SEEK_SET) == 0 && fread(file.bytes, 1, size, stream) == size);
  fclose(stream);
  return file;
}

void load_job(void) {
  graph_file = read_file("graph.wnn");
  scores = read_file("scores.bin");
  answer = read_file("answer.bin");
}

winnow_session* open_job(const winnow_api* api, const winnow_context_options* options) {
  winnow_context* context = NULL;
  winnow_graph* graph = NULL;
  winnow_session* session = NULL;
  winnow_error error;
  CHECK_OK(api->context_create(options, &context, &error));
  CHECK_OK(api->graph_create(context, graph_file.bytes, graph_file.size, NULL, &graph, &error));
  CHECK_OK(api->session_create(context, graph, NULL, &session, &error));
  api->graph_destroy(graph);
  api->context_destroy(context);
  return session;
}

void run_job(const winnow_api* api, winnow_session* session, const winnow_run_options* options) {
  const winnow_session_info* info = api->session_describe(session);
  const winnow_tensor_info* declared = &info->inputs[0];
  const winnow_tensor input = {scores.bytes, declared->dtype, declared->rank, declared->shape, 0};
  winnow_output outputs[kMostOutputs] = {{0}};
  winnow_error error;
  CHECK(info->output_count <= kMostOutputs);
  CHECK_OK(api->session_run(session, &input, 1, outputs, info->output_count, options, &error));

  size_t checked = 0;
  for (size_t i = 0; i < info->output_count; ++i) {
    const winnow_tensor* result = &outputs[i].tensor;
    size_t size = api->dtype_size(result->dtype);
    for (int axis = 0; axis < result->rank; ++axis) size *= (size_t)result->shape[axis];
    CHECK(checked + size <= answer.size && !memcmp(result->data, answer.bytes + checked, size));
    /* The next run gets the same memory, and must not pass on what this one left there. */
    memset((void*)result->data, 0xA5, size);
    checked += size;
  }
  CHECK(checked == answer.size);
}

long process_status(const char* field) {
  char line[256];
  long value = -1;
  FILE* stream = fopen("/proc/self/status", "r");
  CHECK(stream);
  while (fgets(line, sizeof line, stream)) {
    if (!strncmp(line, field, strlen(field))) value = strtol(line + strlen(field), NULL, 10);
  }
  fclose(stream);
  CHECK(value >= 0);
  return value;
}
