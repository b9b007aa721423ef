/* Conversions between winnow_tensor and DLPack's DLTensor (C99; DLPack 0.6 or later).
 *
 * Nothing is copied: the result points to the source's elements, shape and strides, and is valid
 * as long as they are. Errors follow winnow.h, and a failed call leaves the result alone. These
 * functions need no symbol of the library, and any thread may call them.
 */
#ifndef WINNOW_DLPACK_H
#define WINNOW_DLPACK_H

#include <dlpack/dlpack.h>
#include <stdio.h>
#include <string.h>

#include "winnow.h"

/* NOLINTBEGIN(google-readability-casting): C has no other casts. */

/* Not part of the interface. Returns DLPack's form of `dtype`, or one of 0 lanes if it has none. */
static inline DLDataType winnow_dlpack_type_(winnow_dtype dtype) {
  enum { kBool = 6 }; /* kDLBool, which DLPack has had only since 0.8 */
  static const DLDataType types[WINNOW_BOOL + 1] = {
      {0, 0, 0},        {kDLFloat, 64, 1}, {kDLFloat, 32, 1}, {kDLFloat, 16, 1}, {kDLBfloat, 16, 1},
      {kDLInt, 8, 1},   {kDLInt, 16, 1},   {kDLInt, 32, 1},   {kDLInt, 64, 1},   {kDLUInt, 8, 1},
      {kDLUInt, 16, 1}, {kDLUInt, 32, 1},  {kDLUInt, 64, 1},  {kBool, 8, 1}};
  return types[dtype >= 0 && dtype <= WINNOW_BOOL ? dtype : 0];
}

/* Not part of the interface. The message is `problem`, followed by `value`. */
static inline winnow_status winnow_dlpack_fail_(winnow_error* error, winnow_status status,
                                                const char* problem, long value) {
  if (error) {
    error->status = status;
    snprintf(error->message, sizeof error->message, "DLPack: %s %ld", problem, value);
  }
  return status;
}

/* Not part of the interface. */
static inline winnow_status winnow_dlpack_check_shape_(int32_t rank, const int64_t* shape,
                                                       winnow_error* error) {
  if (rank < 0) {
    return winnow_dlpack_fail_(error, WINNOW_INVALID_ARGUMENT, "negative rank", rank);
  }
  if (rank > WINNOW_MAX_RANK) {
    return winnow_dlpack_fail_(error, WINNOW_LIMIT_EXCEEDED,
                               "the rank is limited to 8, but the tensor has rank", rank);
  }
  if (rank > 0 && !shape) {
    return winnow_dlpack_fail_(error, WINNOW_INVALID_ARGUMENT, "null shape for rank", rank);
  }
  return WINNOW_OK;
}

/* Views a DLTensor in host memory (the CPU's, or pinned by CUDA or ROCm) as a winnow_tensor.
 * Another device, a vector type or a type that Winnow lacks is WINNOW_UNSUPPORTED. */
static inline winnow_status winnow_tensor_from_dlpack(const DLTensor* source, winnow_tensor* result,
                                                      winnow_error* error) {
  winnow_status status;
  winnow_dtype dtype = WINNOW_BOOL;
  if (!source || !result) {
    return winnow_dlpack_fail_(error, WINNOW_INVALID_ARGUMENT, "null argument", source ? 2 : 1);
  }
  if (source->device.device_type != kDLCPU && source->device.device_type != kDLCUDAHost &&
      source->device.device_type != kDLROCMHost) {
    return winnow_dlpack_fail_(error, WINNOW_UNSUPPORTED,
                               "the tensor must be in host memory, but is on device type",
                               (long)source->device.device_type);
  }
  if (source->dtype.lanes != 1) {
    return winnow_dlpack_fail_(error, WINNOW_UNSUPPORTED, "lanes must be 1, but is",
                               source->dtype.lanes);
  }
  for (; dtype != WINNOW_NONE; --dtype) {
    const DLDataType type = winnow_dlpack_type_(dtype);
    if (type.code == source->dtype.code && type.bits == source->dtype.bits) break;
  }
  if (dtype == WINNOW_NONE) {
    char problem[64];
    snprintf(problem, sizeof problem, "no element type has %d bits and type code",
             source->dtype.bits);
    return winnow_dlpack_fail_(error, WINNOW_UNSUPPORTED, problem, source->dtype.code);
  }
  status = winnow_dlpack_check_shape_(source->ndim, source->shape, error);
  if (status != WINNOW_OK) return status;
  if (source->byte_offset > (uint64_t)PTRDIFF_MAX ||
      (source->data &&
       ((uintptr_t)source->data + source->byte_offset) % (source->dtype.bits / 8u) != 0)) {
    return winnow_dlpack_fail_(error, WINNOW_INVALID_ARGUMENT,
                               "data + byte_offset must be an address aligned to",
                               source->dtype.bits / 8);
  }
  result->data = source->data ? (const char*)source->data + source->byte_offset : NULL;
  result->dtype = dtype;
  result->rank = source->ndim;
  result->shape = source->shape;
  result->strides = source->strides;
  return WINNOW_OK;
}

/* Views a winnow_tensor as a DLTensor on the CPU. DLTensor's pointers are not const, so it is for
 * the caller to know whether the elements may be written. Null strides stay null; a consumer that
 * follows DLPack 1.2 or later needs the caller to fill them in. */
static inline winnow_status winnow_tensor_to_dlpack(const winnow_tensor* source, DLTensor* result,
                                                    winnow_error* error) {
  winnow_status status;
  if (!source || !result) {
    return winnow_dlpack_fail_(error, WINNOW_INVALID_ARGUMENT, "null argument", source ? 2 : 1);
  }
  if (winnow_dlpack_type_(source->dtype).lanes == 0) {
    return winnow_dlpack_fail_(error, WINNOW_INVALID_ARGUMENT, "no element type has dtype",
                               source->dtype);
  }
  status = winnow_dlpack_check_shape_(source->rank, source->shape, error);
  if (status != WINNOW_OK) return status;
  memset(result, 0, sizeof *result);
  result->data = (void*)(uintptr_t)source->data;
  result->device.device_type = kDLCPU;
  result->ndim = source->rank;
  result->dtype = winnow_dlpack_type_(source->dtype);
  result->shape = (int64_t*)(uintptr_t)source->shape;
  result->strides = (int64_t*)(uintptr_t)source->strides;
  return WINNOW_OK;
}

/* NOLINTEND(google-readability-casting) */

#endif
