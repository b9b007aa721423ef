// The operators that only rearrange axes, as in ONNX. Their outputs are views.
#include "ops/arguments.hpp"

namespace winnow::internal {
namespace {

// A view that is put together axis by axis.
struct View {
  Shape shape;
  Shape strides;

  void append(int64_t length, int64_t stride) {
    shape.append(length);
    strides.append(stride);
  }
  void append_axis_of(const Tensor& x, int axis) { append(x.shape[axis], x.strides[axis]); }
};

View view_of(const Call& call, const schema::Identity& /*attributes*/) {
  return {call.input(0).shape, call.input(0).strides};
}

View view_of(const Call& call, const schema::Squeeze& attributes) {
  const Tensor& x = call.input(0);
  const IntegerList list(call, 1, attributes.axes(), "axes");
  const Shape axes = list.size() > 0 ? list.as_axes(x.rank()) : Shape();
  View view;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const bool named = std::ranges::find(axes, axis) != axes.end();
    if (named && x.shape[axis] != 1) {
      reject("axis %d of the shape %s does not have length 1", axis, describe(x.shape).c_str());
    }
    if (list.size() > 0 ? !named : x.shape[axis] != 1) view.append_axis_of(x, axis);
  }
  return view;
}

View view_of(const Call& call, const schema::Unsqueeze& attributes) {
  const Tensor& x = call.input(0);
  const IntegerList list(call, 1, attributes.axes(), "axes");
  check_rank(x.rank() + list.size());
  const int rank = x.rank() + static_cast<int>(list.size());
  const Shape axes = list.as_axes(rank);
  View view;
  for (int axis = 0, old_axis = 0; axis < rank; ++axis) {
    if (std::ranges::find(axes, axis) != axes.end()) {
      view.append(1, 0);
    } else {
      view.append_axis_of(x, old_axis++);
    }
  }
  return view;
}

View view_of(const Call& call, const schema::Transpose& attributes) {
  const Tensor& x = call.input(0);
  const IntegerList list(attributes.perm(), "perm");
  View view;
  if (!list.is_given()) {
    for (int axis = x.rank() - 1; axis >= 0; --axis) view.append_axis_of(x, axis);
    return view;
  }
  list.require_size(x.rank(), "axes of the input");
  for (const int64_t axis : list.as_axes(x.rank())) view.append_axis_of(x, static_cast<int>(axis));
  return view;
}

View view_of(const Call& call, const schema::Expand& attributes) {
  const Tensor& x = call.input(0);
  const Shape asked = list_parameter(call, 1, attributes.shape(), "shape");
  View view;
  for (int from_end = std::max(x.rank(), asked.rank()); from_end > 0; --from_end) {
    const int axis = x.rank() - from_end;
    const int64_t length = from_end <= asked.rank() ? asked[asked.rank() - from_end] : 1;
    if (length >= 0 && (axis < 0 || x.shape[axis] == 1)) {
      view.append(length, 0);
    } else if (length == 1 || (axis >= 0 && length == x.shape[axis])) {
      view.append_axis_of(x, axis);
    } else {
      reject("shape = %s can't be broadcast against the input's shape %s", describe(asked).c_str(),
             describe(x.shape).c_str());
    }
  }
  return view;
}

template <class Attributes>
class Rearrange final : public Execution {
 public:
  explicit Rearrange(const Attributes& attributes) : attributes_(attributes) {}

  void resize(Call& call) override {
    const View view = view_of(call, attributes_);
    call.set_view(0, view.shape, view.strides, 0);
  }
  void execute(Call& /*call*/) override {}

 private:
  const Attributes& attributes_;
};

constexpr winnow_port kX[] = {{"x"}};
constexpr winnow_port kXAndAxes[] = {{"x"}, list_port("axes")};
constexpr winnow_port kXAndShape[] = {{"x"}, list_port("shape")};
constexpr winnow_port kOutputs[] = {{"y"}};

template <class Attributes>
BuiltIn rearranging(std::span<const winnow_port> inputs) {
  return built_in<Attributes, Rearrange<Attributes>>(inputs, kOutputs, {.makes_views = true});
}

}  // namespace

template <>
BuiltIn define<schema::Identity>() {
  return rearranging<schema::Identity>(kX);
}

template <>
BuiltIn define<schema::Squeeze>() {
  return rearranging<schema::Squeeze>(kXAndAxes);
}

template <>
BuiltIn define<schema::Unsqueeze>() {
  return rearranging<schema::Unsqueeze>(kXAndAxes);
}

template <>
BuiltIn define<schema::Transpose>() {
  return rearranging<schema::Transpose>(kX);
}

template <>
BuiltIn define<schema::Expand>() {
  return rearranging<schema::Expand>(kXAndShape);
}

}  // namespace winnow::internal
