// Reshape and Flatten, as in ONNX.
#include <optional>

#include "base/arithmetic.hpp"
#include "kernels/layout/strided_copy.hpp"
#include "ops/arguments.hpp"

namespace winnow::internal {
namespace {

// Fills in the 0s that copy a dimension, and the -1 that stands for the rest.
Shape resolve_shape(const Shape& asked, const Shape& source, bool allow_zero) {
  Shape shape = asked;
  int open_axis = -1;
  int64_t known = 1;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == -1 && open_axis < 0) {
      open_axis = axis;
      continue;
    }
    if (shape[axis] < 0) {
      reject("shape = %s may have one -1, and no other negative entry", describe(asked).c_str());
    }
    if (shape[axis] == 0 && !allow_zero) {
      if (axis >= source.rank()) {
        reject("shape = %s copies dimension %d, but the input has rank %d", describe(asked).c_str(),
               axis, source.rank());
      }
      shape[axis] = source[axis];
    }
    known = checked_multiply(known, shape[axis]);
  }
  const int64_t count = source.count();
  if (open_axis < 0 ? known != count : known == 0 || count % known != 0) {
    reject("shape = %s does not fit the %" PRId64 " elements of the input's shape %s",
           describe(asked).c_str(), count, describe(source).c_str());
  }
  if (open_axis >= 0) shape[open_axis] = count / known;
  return shape;
}

// Walks both shapes from the last axis. Each new axis must lie within a group of old axes that are
// evenly spaced in memory.
std::optional<Shape> strides_after_reshape(const Tensor& source, const Shape& shape) {
  if (source.count() == 0) return dense_strides(shape);
  Shape strides = shape;
  int old_axis = source.rank();
  int64_t group_length = 1;
  int64_t group_stride = 0;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    while (group_length % shape[axis] != 0) {
      --old_axis;
      if (source.shape[old_axis] == 1) continue;
      if (group_length == 1) group_stride = source.strides[old_axis];
      if (source.strides[old_axis] != group_stride * group_length) return std::nullopt;
      group_length *= source.shape[old_axis];
    }
    strides[axis] = group_stride;
    group_stride *= shape[axis];
    group_length /= shape[axis];
  }
  return strides;
}

Shape shape_of(const Call& call, const schema::Reshape& attributes) {
  return resolve_shape(list_parameter(call, 1, attributes.shape(), "shape"), call.input(0).shape,
                       attributes.allowzero());
}

Shape shape_of(const Call& call, const schema::Flatten& attributes) {
  const Tensor& x = call.input(0);
  const int64_t asked = attributes.axis();
  if (asked < -x.rank() || asked > x.rank()) {
    reject("axis = %" PRId64 " is out of range for rank %d; it must lie in [%d, %d]", asked,
           x.rank(), -x.rank(), x.rank());
  }
  Shape shape{1, 1};
  for (int axis = 0; axis < x.rank(); ++axis) {
    shape[axis < (asked < 0 ? asked + x.rank() : asked) ? 0 : 1] *= x.shape[axis];
  }
  return shape;
}

template <class Attributes>
class Reshape final : public Execution {
 public:
  explicit Reshape(const Attributes& attributes) : attributes_(attributes) {}

  void resize(Call& call) override {
    const Tensor& x = call.input(0);
    const Shape shape = shape_of(call, attributes_);
    checked_byte_size(x.dtype, shape);
    const std::optional strides = has_copied_ ? std::nullopt : strides_after_reshape(x, shape);
    has_copied_ = !strides.has_value();
    if (strides) {
      call.set_view(0, shape, *strides, 0);
    } else {
      call.set_output(0, x.dtype, shape);
    }
  }

  void execute(Call& call) override { copy_dense(call.input(0), call.output(0), call.executor()); }

 private:
  const Attributes& attributes_;
  // After a copy, the input's memory goes to other tensors early, so it must never be viewed again.
  bool has_copied_ = false;
};

constexpr winnow_port kX[] = {{"x"}};
constexpr winnow_port kInputs[] = {{"x"}, list_port("shape")};
constexpr winnow_port kOutputs[] = {{"y"}};

}  // namespace

template <>
BuiltIn define<schema::Reshape>() {
  return built_in<schema::Reshape, Reshape<schema::Reshape>>(kInputs, kOutputs,
                                                             {.makes_views = true});
}

template <>
BuiltIn define<schema::Flatten>() {
  return built_in<schema::Flatten, Reshape<schema::Flatten>>(kX, kOutputs, {.makes_views = true});
}

}  // namespace winnow::internal
