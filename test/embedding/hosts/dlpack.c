/* Passes tensors to and from DLPack, and checks by their addresses that nothing is copied. */
#include <winnow/dlpack.h>

#include "job.h"

static int64_t elements[] = {0, 5, 9, 1, 7, 2, 8};
static int64_t shape[] = {2, 3};
static int64_t strides[] = {1, 2};

static void check_every_type(DLTensor source) {
  for (winnow_dtype dtype = WINNOW_FLOAT64; dtype <= WINNOW_BOOL; ++dtype) {
    winnow_tensor view = {elements, dtype, 2, shape, strides};
    CHECK(winnow_tensor_to_dlpack(&view, &source, NULL) == WINNOW_OK);
    CHECK(source.data == elements && source.shape == shape && source.strides == strides);
    const char letter = winnow_dtype_name(dtype)[0];
    CHECK(source.dtype.bits == 8 * winnow_dtype_size(dtype));
    CHECK((source.dtype.code == kDLFloat) == (letter == 'f'));
    CHECK((source.dtype.code == kDLInt) == (letter == 'i'));
    CHECK((source.dtype.code == kDLUInt) == (letter == 'u'));
    view = (winnow_tensor){0};
    CHECK(winnow_tensor_from_dlpack(&source, &view, NULL) == WINNOW_OK);
    CHECK(view.dtype == dtype && view.data == elements && view.strides == strides);
  }
}

static void check_run(const DLTensor* source) {
  winnow_session* session = NULL;
  winnow_tensor input;
  int64_t indices[2];
  winnow_output outputs[2] = {{.buffer = indices, .capacity = sizeof indices}};
  DLTensor result;
  CHECK(winnow_tensor_from_dlpack(source, &input, NULL) == WINNOW_OK && input.data == elements + 1);
  CHECK(winnow_session_create_for_op(NULL, "ArgMax", NULL, 0, NULL, &session, NULL) == WINNOW_OK);
  CHECK(winnow_session_run(session, &input, 1, outputs, 2, NULL, NULL) == WINNOW_OK);
  CHECK(winnow_tensor_to_dlpack(&outputs[0].tensor, &result, NULL) == WINNOW_OK);
  CHECK(result.data == indices && result.ndim == 1 && result.shape[0] == 2);
  CHECK(indices[0] == 0 && indices[1] == 0);
  winnow_session_destroy(session);
}

static void check_refused(DLTensor source, winnow_status status, const char* cause) {
  winnow_tensor view;
  winnow_error error;
  CHECK(winnow_tensor_from_dlpack(&source, &view, &error) == status);
  CHECK(strstr(error.message, cause));
}

int main(void) {
  /* The rows are 5, 1, 2 and 9, 7, 8. */
  const DLTensor good = {elements, {kDLCPU, 0}, 2, {kDLInt, 64, 1}, shape, strides, 8};
  check_every_type(good);
  check_run(&good);
  DLTensor bad = good;
  bad.byte_offset = 3;
  check_refused(bad, WINNOW_INVALID_ARGUMENT, "aligned");
  bad.ndim = 9;
  check_refused(bad, WINNOW_LIMIT_EXCEEDED, "rank");
  bad.dtype.bits = 4;
  check_refused(bad, WINNOW_UNSUPPORTED, "4 bits");
  bad.dtype.lanes = 4;
  check_refused(bad, WINNOW_UNSUPPORTED, "lanes");
  bad.device.device_type = kDLCUDA;
  check_refused(bad, WINNOW_UNSUPPORTED, "host memory");
  return 0;
}
