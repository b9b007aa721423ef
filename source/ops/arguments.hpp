// Reading the arguments that many operators share.
#pragma once

#include "core/creator.hpp"

namespace winnow::internal {

// Counts a negative `axis` from the end. Rank 0 has the one axis 0.
int checked_axis(int64_t axis, int rank);

inline int64_t axis_length(const Tensor& x, int axis) { return x.rank() == 0 ? 1 : x.shape[axis]; }

// Fails if the axis is empty, since no index can be chosen from it.
int64_t nonempty_axis_length(const Tensor& x, int axis);

// The shape of a result with one element for each line along the axis.
Shape reduced_shape(const Tensor& x, int axis, bool keepdims);

// Fails unless the input `name` holds exactly one element.
const Tensor& single_value(const Tensor& input, const char* name);

// A number that is an attribute, and an optional input which overrides it. Fails with neither.
int64_t integer_parameter(const Call& call, size_t input, flatbuffers::Optional<int64_t> attribute,
                          const char* name);

// The same for a list with one number for each axis.
Shape list_parameter(const Call& call, size_t input, const flatbuffers::Vector<int64_t>* attribute,
                     const char* name);

// Fails unless `dims` can be the shape that flat indices point into: all positive, with a product
// that fits int64.
Shape checked_dims(const Shape& dims);

// Fails unless `type` holds every index below `length` exactly.
DType checked_index_type(schema::IndexType type, int64_t length);

}  // namespace winnow::internal
