// Pad, as in ONNX. Negative pads remove elements before any are added.
#include "base/arithmetic.hpp"
#include "kernels/layout/strided_copy.hpp"
#include "ops/arguments.hpp"

namespace winnow::internal {
namespace {

enum Input : size_t { kX, kPads, kValue, kAxes };

// The part of the output that is written, which grows along one axis at a time.
class Written {
 public:
  Written(const Tensor& block, const Executor& executor) : block_(block), executor_(executor) {}

  // Adds `count` planes at the end of `axis`, or with `direction` -1 at its start. `length` is the
  // axis' length before any padding.
  void grow(int axis, int direction, int64_t count, int64_t length, schema::PadMode mode) {
    if (mode == schema::PadMode::edge || length == 1) return repeat(axis, direction, count, 0, 0);
    const bool reflects = mode == schema::PadMode::reflect;
    const int64_t period = reflects ? 2 * (length - 1) : length;
    while (count > 0) {
      // Copying whole periods doubles the block each time.
      const int64_t periods = block_.shape[axis] / period * period;
      const int64_t planes = std::min(count, periods > 0 ? periods : length - 1);
      repeat(axis, direction, planes, periods > 0 ? periods - 1 : 1, periods > 0 ? 1 : -1);
      count -= planes;
    }
  }

 private:
  // The new planes, going outward, are those from `depth` inside the edge, going `step` outward.
  void repeat(int axis, int direction, int64_t count, int64_t depth, int64_t step) {
    if (count == 0) return;
    const int64_t outward = direction * block_.strides[axis] * block_.item_size();
    std::byte* edge = const_cast<std::byte*>(block_.data) +
                      (direction > 0 ? (block_.shape[axis] - 1) * outward : 0);
    // The copy goes toward higher addresses, so at the start it begins with the outermost plane.
    const int64_t first = direction > 0 ? 0 : count - 1;
    Tensor source = block_;
    source.shape[axis] = count;
    source.strides[axis] *= step;
    StridedCopy(source, block_.strides)
        .run(edge + (first * step - depth) * outward, edge + (first + 1) * outward, executor_);
    block_.shape[axis] += count;
    if (direction < 0) block_.data += count * outward;
  }

  Tensor block_;
  const Executor& executor_;
};

class Pad final : public Execution {
 public:
  explicit Pad(const schema::Pad& attributes) : attributes_(attributes) {}

  void resize(Call& call) override {
    const Tensor& x = call.input(kX);
    if (call.has_input(kValue)) single_value(call.input(kValue), "value");
    read_pads(call);
    kept_ = x;
    Shape shape = x.shape;
    for (int axis = 0; axis < x.rank(); ++axis) {
      shape[axis] = checked_add(checked_add(x.shape[axis], before_[axis]), after_[axis]);
      kept_.shape[axis] = checked_add(x.shape[axis] + std::min<int64_t>(before_[axis], 0),
                                      std::min<int64_t>(after_[axis], 0));
      // A constant can make up for what is removed beyond the input.
      if (attributes_.mode() == schema::PadMode::constant && shape[axis] >= 0) {
        kept_.shape[axis] = std::max<int64_t>(kept_.shape[axis], 0);
      }
      if (kept_.shape[axis] < 0) {
        reject("pads removes more than the %" PRId64 " elements of axis %d", x.shape[axis], axis);
      }
    }
    checked_byte_size(x.dtype, shape);
    if (attributes_.mode() != schema::PadMode::constant && kept_.count() == 0 &&
        shape.count() > 0) {
      reject("mode = %s has no element to repeat", schema::EnumNamePadMode(attributes_.mode()));
    }
    call.set_output(0, x.dtype, shape);
    shape_ = shape;
  }

  void execute(Call& call) override {
    const Tensor& x = call.input(kX);
    std::byte* output = call.output(0);
    const int size = x.item_size();
    const bool is_constant = attributes_.mode() == schema::PadMode::constant;
    if (is_constant) {
      alignas(8) static constexpr std::byte kZero[8] = {};
      fill(call.has_input(kValue) ? call.input(kValue).data : kZero, size, shape_.count(), output,
           call.executor());
    }
    if (kept_.count() == 0) return;
    const Shape strides = dense_strides(shape_);
    const std::byte* source = x.data;
    for (int axis = 0; axis < x.rank(); ++axis) {
      source -= std::min<int64_t>(before_[axis], 0) * x.strides[axis] * size;
      output += std::max<int64_t>(before_[axis], 0) * strides[axis] * size;
    }
    StridedCopy(kept_, strides).run(source, output, call.executor());
    if (is_constant) return;
    Written written({output, x.dtype, kept_.shape, strides}, call.executor());
    for (int axis = x.rank() - 1; axis >= 0; --axis) {
      written.grow(axis, 1, std::max<int64_t>(after_[axis], 0), kept_.shape[axis],
                   attributes_.mode());
      written.grow(axis, -1, std::max<int64_t>(before_[axis], 0), kept_.shape[axis],
                   attributes_.mode());
    }
  }

 private:
  void read_pads(const Call& call) {
    const int rank = call.input(kX).rank();
    const IntegerList pads(call, kPads, attributes_.pads(), "pads");
    const IntegerList named_axes(call, kAxes, attributes_.axes(), "axes");
    const Shape axes = named_axes.is_given() ? named_axes.as_axes(rank) : Shape();
    const int count = named_axes.is_given() ? axes.rank() : rank;
    pads.require_size(int64_t{2} * count, "ends of the axes");
    before_ = {};
    for (int axis = 0; axis < rank; ++axis) before_.append(0);
    after_ = before_;
    for (int i = 0; i < count; ++i) {
      const int axis = named_axes.is_given() ? static_cast<int>(axes[i]) : i;
      before_[axis] = pads[i];
      after_[axis] = pads[count + i];
    }
  }

  const schema::Pad& attributes_;
  Shape before_;
  Shape after_;
  Tensor kept_;  // the layout of the input's elements that stay
  Shape shape_;
};

constexpr winnow_port kInputs[] = {{"x", WINNOW_PORT_SHARED_TYPE},
                                   list_port("pads"),
                                   {"value", WINNOW_PORT_OPTIONAL | WINNOW_PORT_SHARED_TYPE},
                                   list_port("axes")};
constexpr winnow_port kOutputs[] = {{"y"}};

}  // namespace

template <>
BuiltIn define<schema::Pad>() {
  return built_in<schema::Pad, Pad>(kInputs, kOutputs);
}

}  // namespace winnow::internal
