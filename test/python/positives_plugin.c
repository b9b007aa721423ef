/* Positives: the positive elements of a float32 vector, so the data decides the output's shape. */
#include "winnow/plugin.h"

static const winnow_api* library;

static winnow_status resize(void* state, winnow_call* call, const winnow_tensor* inputs,
                            size_t input_count, winnow_error* error) {
  const int64_t length = WINNOW_UNKNOWN;
  (void)state, (void)inputs, (void)input_count;
  return library->call_set_output(call, 0, WINNOW_FLOAT32, 1, &length, error);
}

/* Returns their number. `kept` may be null. */
static int64_t keep_positives(const winnow_tensor* x, float* kept) {
  int64_t count = 0;
  for (int64_t i = 0; i < x->shape[0]; ++i) {
    const float value = ((const float*)x->data)[i * x->strides[0]];
    if (value > 0 && kept != NULL) kept[count] = value;
    count += value > 0;
  }
  return count;
}

static winnow_status execute(void* state, winnow_call* call, const winnow_tensor* inputs,
                             size_t input_count, winnow_error* error) {
  const int64_t length = keep_positives(inputs, NULL);
  void* data = NULL;
  winnow_status status = library->call_set_output(call, 0, WINNOW_FLOAT32, 1, &length, error);
  (void)state, (void)input_count;
  if (status == WINNOW_OK) status = library->call_output_data(call, 0, &data, error);
  if (status == WINNOW_OK) keep_positives(inputs, data);
  return status;
}

winnow_status winnow_plugin_init(const winnow_api* api, winnow_context* context,
                                 winnow_error* error) {
  static const winnow_port input = {"x", 0, 1u << WINNOW_FLOAT32};
  static const winnow_port output = {"kept", 0, 0};
  static const winnow_op_info info = {
      sizeof info, "Positives", "Keeps the positive elements.", &input, 1, &output, 1, NULL, 0};
  const winnow_op_definition definition = {
      sizeof definition, WINNOW_API_VERSION, &info, NULL, NULL, resize, execute, NULL};
  library = api;
  return api->context_register_op(context, &definition, error);
}
