/* A plugin that adds example.CountAbove: how many elements of each row exceed a threshold. */
#include <stdio.h>
#include <winnow/plugin.h>

static const winnow_api* winnow;

/* The attributes outlive the node, so they can be its whole state. */
static winnow_status create(void* user_data, const winnow_attribute* attributes, size_t count,
                            void** state, winnow_error* error) {
  (void)user_data, (void)count, (void)error;
  *state = (void*)attributes;
  return WINNOW_OK;
}

static winnow_status resize(void* state, winnow_call* call, const winnow_tensor* inputs,
                            size_t input_count, winnow_error* error) {
  (void)state, (void)input_count;
  if (inputs[0].rank != 2) {
    snprintf(error->message, sizeof error->message, "x must have rank 2, not %d", inputs[0].rank);
    return WINNOW_INVALID_ARGUMENT;
  }
  return winnow->call_set_output(call, 0, WINNOW_INT64, 1, inputs[0].shape, error);
}

typedef struct {
  const winnow_tensor* x;
  double threshold;
  int inclusive;
  int64_t* counts;
} Job;

static void count_row(void* job_data, size_t row, void* scratch) {
  const Job* job = job_data;
  const float* elements = job->x->data;
  int64_t count = 0;
  (void)scratch;
  for (int64_t i = 0; i < job->x->shape[1]; ++i) {
    const double value = elements[(int64_t)row * job->x->strides[0] + i * job->x->strides[1]];
    count += job->inclusive ? value >= job->threshold : value > job->threshold;
  }
  job->counts[row] = count;
}

static winnow_status execute(void* state, winnow_call* call, const winnow_tensor* inputs,
                             size_t input_count, winnow_error* error) {
  const winnow_attribute* attributes = state;
  void* counts = NULL;
  const winnow_status status = winnow->call_output_data(call, 0, &counts, error);
  (void)input_count;
  if (status != WINNOW_OK || !counts) return status;
  Job job = {&inputs[0], attributes[0].real, (int)attributes[1].integer, counts};
  return winnow->call_parallel_for(call, (size_t)inputs[0].shape[0], 0, count_row, &job, error);
}

winnow_status winnow_plugin_init(const winnow_api* api, winnow_context* context,
                                 winnow_error* error) {
  static const winnow_port input = {.name = "x", .dtypes = 1U << WINNOW_FLOAT32};
  static const winnow_port output = {.name = "counts"};
  static const winnow_attribute_info attributes[] = {
      {.name = "threshold",
       .summary = "What an element must exceed.",
       .kind = WINNOW_ATTRIBUTE_FLOAT,
       .default_value = {.kind = WINNOW_ATTRIBUTE_FLOAT, .real = 0.5}},
      {.name = "inclusive",
       .summary = "Count elements that equal the threshold too.",
       .kind = WINNOW_ATTRIBUTE_BOOL,
       .default_value = {.kind = WINNOW_ATTRIBUTE_BOOL, .integer = 0}}};
  static const winnow_op_info info = {.struct_size = sizeof info,
                                      .type = "example.CountAbove",
                                      .summary = "Counts each row's elements above a threshold.",
                                      .inputs = &input,
                                      .input_count = 1,
                                      .outputs = &output,
                                      .output_count = 1,
                                      .attributes = attributes,
                                      .attribute_count = 2};
  const winnow_op_definition definition = {.struct_size = sizeof definition,
                                           .api_version = WINNOW_API_VERSION,
                                           .info = &info,
                                           .create = create,
                                           .resize = resize,
                                           .execute = execute};
  /* Nodes of another context may be reading it. */
  if (!winnow) winnow = api;
  return api->context_register_op(context, &definition, error);
}
