// Slice and Split, as in ONNX. Their outputs are views.
#include "base/arithmetic.hpp"
#include "ops/arguments.hpp"

namespace winnow::internal {
namespace {

struct Stretch {
  int64_t first;
  int64_t count;
};

// Negative bounds count from the end, and bounds past either end stop there.
Stretch stretch_of(int64_t length, int64_t start, int64_t end, int64_t step) {
  if (length == 0) return {0, 0};
  start += start < 0 ? length : 0;
  end += end < 0 ? length : 0;
  const bool forward = step > 0;
  start = std::clamp<int64_t>(start, 0, forward ? length : length - 1);
  end = forward ? std::clamp<int64_t>(end, 0, length) : std::clamp<int64_t>(end, -1, length - 1);
  const int64_t distance = std::max<int64_t>(forward ? end - start : start - end, 0);
  return {start, divide_up(distance, forward ? step : -std::max(step, -INT64_MAX))};
}

class Slice final : public Execution {
 public:
  explicit Slice(const schema::Slice& attributes) : attributes_(attributes) {}

  void resize(Call& call) override {
    const Tensor& x = call.input(0);
    const Shape starts = list_parameter(call, 1, attributes_.starts(), "starts");
    const IntegerList ends(call, 2, attributes_.ends(), "ends");
    const IntegerList named_axes(call, 3, attributes_.axes(), "axes");
    const IntegerList steps(call, 4, attributes_.steps(), "steps");
    ends.require_size(starts.rank(), "starts");
    if (named_axes.is_given()) named_axes.require_size(starts.rank(), "starts");
    if (steps.is_given()) steps.require_size(starts.rank(), "starts");
    if (starts.rank() > x.rank()) {
      reject("starts has %d entries, but the input has rank %d", starts.rank(), x.rank());
    }
    const Shape axes = named_axes.is_given() ? named_axes.as_axes(x.rank()) : Shape();

    Shape shape = x.shape;
    Shape strides = x.strides;
    int64_t offset = 0;
    for (int i = 0; i < starts.rank(); ++i) {
      const int axis = named_axes.is_given() ? static_cast<int>(axes[i]) : i;
      const int64_t step = steps.is_given() ? steps[i] : 1;
      if (step == 0) reject("the step along axis %d is 0", axis);
      const Stretch stretch = stretch_of(x.shape[axis], starts[i], ends[i], step);
      offset += stretch.first * x.strides[axis];
      shape[axis] = stretch.count;
      strides[axis] = stretch.count > 1 ? x.strides[axis] * step : 0;
    }
    call.set_view(0, shape, strides, offset);
  }

  void execute(Call& /*call*/) override {}

 private:
  const schema::Slice& attributes_;
};

class Split final : public Execution {
 public:
  explicit Split(const schema::Split& attributes) : attributes_(attributes) {
    if (attributes.num_outputs().value_or(1) < 1) {
      reject("num_outputs = %" PRId64 " is less than 1", *attributes.num_outputs());
    }
  }

  int64_t output_repeats() const override {
    return attributes_.num_outputs().value_or(IntegerList(attributes_.split(), "split").size());
  }

  void resize(Call& call) override {
    const Tensor& x = call.input(0);
    const int axis = checked_existing_axis(attributes_.axis(), x.rank());
    const int64_t length = x.shape[axis];
    const auto outputs = static_cast<int64_t>(call.output_count());
    const IntegerList split(call, 1, attributes_.split(), "split");
    const int64_t parts =
        split.size() > 0 ? split.size() : attributes_.num_outputs().value_or(outputs);
    if (parts < outputs) reject("%" PRId64 " parts can't fill %" PRId64 " outputs", parts, outputs);
    if (split.size() > 0) check_lengths(split, length, axis);

    Shape shape = x.shape;
    int64_t begin = 0;
    for (int64_t part = 0; part < outputs; ++part) {
      shape[axis] =
          split.size() > 0 ? split[part] : std::min(divide_up(length, parts), length - begin);
      call.set_view(static_cast<size_t>(part), shape, x.strides, begin * x.strides[axis]);
      begin += shape[axis];
    }
  }

  void execute(Call& /*call*/) override {}

 private:
  static void check_lengths(const IntegerList& split, int64_t length, int axis) {
    int64_t sum = 0;
    for (int64_t part = 0; part < split.size(); ++part) {
      if (split[part] < 0) reject("split has the negative length %" PRId64, split[part]);
      sum = checked_add(sum, split[part]);
    }
    if (sum != length) {
      reject("split adds up to %" PRId64 ", but axis %d has %" PRId64 " elements", sum, axis,
             length);
    }
  }

  const schema::Split& attributes_;
};

constexpr winnow_port kSliceInputs[] = {
    {"x"}, list_port("starts"), list_port("ends"), list_port("axes"), list_port("steps")};
constexpr winnow_port kSliceOutputs[] = {{"y"}};
constexpr winnow_port kSplitInputs[] = {{"x"}, list_port("split")};
constexpr winnow_port kSplitOutputs[] = {{"part", WINNOW_PORT_VARIADIC}};

}  // namespace

template <>
BuiltIn define<schema::Slice>() {
  return built_in<schema::Slice, Slice>(kSliceInputs, kSliceOutputs, {.makes_views = true});
}

template <>
BuiltIn define<schema::Split>() {
  return built_in<schema::Split, Split>(kSplitInputs, kSplitOutputs, {.makes_views = true});
}

}  // namespace winnow::internal
