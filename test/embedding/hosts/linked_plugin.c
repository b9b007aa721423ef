/* An app that can't use dlopen: it links a plugin and calls its entry point. */
#include <winnow/plugin.h>

#include "job.h"

int main(void) {
  const float x[] = {1, 0, 3, 0, 0, 0.75F};
  const winnow_tensor input = {x, WINNOW_FLOAT32, 2, (int64_t[]){2, 3}, NULL};
  int64_t counts[2];
  winnow_output output = {.buffer = counts, .capacity = sizeof counts};
  winnow_context* context = NULL;
  winnow_session* session = NULL;
  winnow_error error;
  CHECK(!winnow_context_create(NULL, &context, &error));
  CHECK(!winnow_plugin_init(winnow_get_api(WINNOW_API_VERSION), context, &error));
  CHECK(!winnow_session_create_for_op(context, "example.CountAbove", NULL, 0, NULL, &session,
                                      &error));
  CHECK(!winnow_session_run(session, &input, 1, &output, 1, NULL, &error));
  CHECK(counts[0] == 2 && counts[1] == 1);
  winnow_session_destroy(session);
  winnow_context_destroy(context);
  return 0;
}
