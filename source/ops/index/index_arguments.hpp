// What the gathers, the scatters and RavelIndex share: their loop nests, and their errors.
#pragma once

#include "kernels/gather/gather_scatter_plan.hpp"
#include "ops/arguments.hpp"

namespace winnow::internal {

// A loop nest, with what it takes to name a bad index.
struct IndexUse {
  // Fails for the first index, in row-major order, that is out of range. It is slow: it serves to
  // word a kernel's failure, and where there is nothing to move.
  void check(const Tensor& indices, const Executor& executor) const;

  Indexing nest;
  int first_axis = 0;        // the axis that the first coordinate points into
  int coordinate_axis = -1;  // the axis of the indices that lists coordinates, if there is one
  const char* name = "indices";
};

// Each index names a slice along `axis`.
IndexUse slices_along(const Tensor& data, const Tensor& indices, int64_t axis);
// Each index names an element along `axis`, at its own position along the others.
IndexUse elements_along(const Tensor& data, const Tensor& indices, int64_t axis);
// The last axis of the indices lists the coordinates of a slice.
IndexUse slices_at(const Tensor& data, const Tensor& indices, int64_t batch_dims);

}  // namespace winnow::internal
