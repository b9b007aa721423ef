/* Echo: an operator with every kind of attribute and a repeatable input. Its output lists what it
 * was given: the number of inputs, then one number for each attribute, or -1 for one not set. */
#include <string.h>

#include "winnow/plugin.h"

enum { kAttributeCount = 5 };
static const winnow_api* library;

static double digest(const winnow_attribute* attribute) {
  switch (attribute->kind) {
    case WINNOW_ATTRIBUTE_FLOAT:
      return attribute->real;
    case WINNOW_ATTRIBUTE_BOOL:
      return (double)attribute->integer;
    case WINNOW_ATTRIBUTE_STRING:
      return (double)strlen(attribute->data);
    case WINNOW_ATTRIBUTE_FLOATS:
      return ((const double*)attribute->data)[attribute->count - 1];
    case WINNOW_ATTRIBUTE_TENSOR:
      return *(const float*)((const winnow_tensor*)attribute->data)->data;
    default:
      return -1;
  }
}

static winnow_status create(void* user_data, const winnow_attribute* attributes, size_t count,
                            void** state, winnow_error* error) {
  (void)user_data, (void)count, (void)error;
  *state = (void*)attributes;
  return WINNOW_OK;
}

static winnow_status resize(void* state, winnow_call* call, const winnow_tensor* inputs,
                            size_t input_count, winnow_error* error) {
  const int64_t length = 1 + kAttributeCount;
  (void)state, (void)inputs, (void)input_count;
  return library->call_set_output(call, 0, WINNOW_FLOAT64, 1, &length, error);
}

static winnow_status execute(void* state, winnow_call* call, const winnow_tensor* inputs,
                             size_t input_count, winnow_error* error) {
  const winnow_attribute* attributes = state;
  void* data = NULL;
  const winnow_status status = library->call_output_data(call, 0, &data, error);
  double* echo = data;
  (void)inputs;
  if (status != WINNOW_OK || echo == NULL) return status;
  echo[0] = (double)input_count;
  for (int i = 0; i < kAttributeCount; ++i) echo[1 + i] = digest(&attributes[i]);
  return WINNOW_OK;
}

winnow_status winnow_plugin_init(const winnow_api* api, winnow_context* context,
                                 winnow_error* error) {
  static const winnow_port input = {"parts", WINNOW_PORT_VARIADIC, 0};
  static const winnow_port output = {"echo", 0, 0};
  static const winnow_attribute_info attributes[kAttributeCount] = {
      {"scale", "A number.", WINNOW_ATTRIBUTE_FLOAT, {"scale", WINNOW_ATTRIBUTE_FLOAT, 0, 0.25}},
      {"flag", "A bool.", WINNOW_ATTRIBUTE_BOOL},
      {"label", "Any text.", WINNOW_ATTRIBUTE_STRING},
      {"weights", "A list.", WINNOW_ATTRIBUTE_FLOATS},
      {"table", "A tensor.", WINNOW_ATTRIBUTE_TENSOR}};
  static const winnow_op_info info = {sizeof info, "Echo",     "Lists its arguments.",
                                      &input,      1,          &output,
                                      1,           attributes, kAttributeCount};
  const winnow_op_definition definition = {
      sizeof definition, WINNOW_API_VERSION, &info, NULL, create, resize, execute, NULL};
  library = api;
  return api->context_register_op(context, &definition, error);
}
