// The operators that give the same elements another shape.
#include <algorithm>

#include "reference/call.hpp"

namespace winnow::reference {

Arrays reshape(const Call& call) {
  const Array& x = call.inputs[0];
  Shape shape = call.list_parameter("shape", 1);
  require(shape.size() <= WINNOW_MAX_RANK, "the rank is past the limit");
  const auto rest = std::find(shape.begin(), shape.end(), -1);
  if (rest != shape.end()) *rest = 1;
  int64_t known = 1;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    require(shape[axis] >= 0, "a dimension is negative");
    if (shape[axis] == 0 && call.integer("allowzero", 0) == 0) {
      require(axis < x.shape().size(), "there is no dimension to copy");
      shape[axis] = x.shape()[axis];
    }
    require(!__builtin_mul_overflow(known, shape[axis], &known), "the size overflows");
  }
  if (rest != shape.end()) {
    require(known != 0, "the rest could be anything");
    *rest = x.count() / known;
  }
  require(product(shape) == x.count(), "the sizes differ");
  const int rank = static_cast<int>(shape.size());
  return {Array({x.bytes().data(), x.dtype(), rank, shape.data(), nullptr})};
}

}  // namespace winnow::reference
