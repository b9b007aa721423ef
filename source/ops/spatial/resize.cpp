// Resize, as in ONNX: nearest or linear, along any axes.
#include <cmath>

#include "core/stored_tensor.hpp"
#include "kernels/resize/resize_plan.hpp"
#include "ops/arguments.hpp"

namespace winnow::internal {
namespace {

enum Input : size_t { kX, kRoi, kScales, kSizes };

constexpr uint32_t kLinearTypes = kFloatTypes | type_bit(WINNOW_INT8) | type_bit(WINNOW_UINT8);

// Exporters write an empty tensor for an input that they leave out.
bool is_given(const Call& call, Input input) {
  return call.has_input(input) && call.input(input).count() != 0;
}

double real_at(const Tensor& list, int index) { return load_real(list.dtype, list.element(index)); }

int64_t checked_length(double length) {
  if (length >= 0x1p63) fail(WINNOW_LIMIT_EXCEEDED, "a length of %g overflows 64 bits", length);
  return static_cast<int64_t>(length);
}

void set_factor(AxisScale& scale, double factor, int64_t length) {
  scale.length = length;
  const bool is_exact =
      factor * static_cast<double>(scale.source_length) == static_cast<double>(length);
  scale.factor = is_exact ? 0 : factor;
}

class Resize final : public Execution {
 public:
  explicit Resize(const schema::Resize& attributes) : attributes_(attributes) {}

  void resize(Call& call) override {
    const Tensor& x = call.input(kX);
    const bool is_linear = attributes_.mode() == schema::ResizeMode::linear;
    if (is_linear && (type_bit(x.dtype) & kLinearTypes) == 0) {
      reject("mode = linear takes floats, int8 and uint8, but x is %s; cast it first",
             dtype_name(x.dtype));
    }
    read_axes(x);
    const IntegerList sizes = is_given(call, kSizes) ? IntegerList(call, kSizes, nullptr, "sizes")
                                                     : IntegerList(attributes_.sizes(), "sizes");
    const bool has_scales = is_given(call, kScales) || !span_of(attributes_.scales()).empty();
    if (has_scales == (sizes.size() != 0)) reject("give exactly one of scales and sizes");
    has_scales ? read_scales(call) : read_sizes(sizes);
    if (attributes_.coordinate_transformation_mode() == schema::CoordinateMode::tf_crop_and_resize)
      read_roi(call);

    Shape shape = x.shape;
    for (int i = 0; i < axes_.rank(); ++i) shape[static_cast<int>(axes_[i])] = scale(i).length;
    checked_byte_size(x.dtype, shape);
    call.set_output(0, x.dtype, shape);
    if (shape.count() == 0) return;
    if (x.count() == 0) reject("the shape %s has no element to resize", describe(x.shape).c_str());
    if (!is_linear) resampling_.nearest = static_cast<Rounding>(attributes_.nearest_mode());
    resampling_.outside = attributes_.extrapolation_value();
    plan_.emplace(x, resampling_, call.executor());
  }

  void execute(Call& call) override {
    std::byte* y = call.output(0);
    plan_->run(call.input(kX).data, y, call.scratch(plan_->scratch_size()), call.executor());
  }

 private:
  // That of entry `i` of the lists.
  AxisScale& scale(int i) { return resampling_.axes[static_cast<size_t>(axes_[i])]; }

  void read_axes(const Tensor& x) {
    const auto convention = static_cast<Convention>(attributes_.coordinate_transformation_mode());
    const IntegerList named(attributes_.axes(), "axes");
    axes_ = {};
    for (int axis = 0; axis < x.rank(); ++axis) {
      resampling_.axes[static_cast<size_t>(axis)] = {x.shape[axis], x.shape[axis], convention};
      axes_.append(axis);
    }
    if (named.size() != 0) axes_ = named.as_axes(x.rank());
  }

  void read_scales(const Call& call) {
    const std::span<const double> stored = span_of(attributes_.scales());
    const Tensor scales = is_given(call, kScales)
                              ? call.input(kScales)
                              : dense_tensor(stored.data(), WINNOW_FLOAT64, {std::ssize(stored)});
    if (scales.rank() > 1 || scales.count() != axes_.rank()) {
      reject("scales has the shape %s, but there are %d axes to resize",
             describe(scales.shape).c_str(), axes_.rank());
    }
    for (int i = 0; i < axes_.rank(); ++i) {
      const double factor = real_at(scales, i);
      if (!(factor > 0) || std::isinf(factor))
        reject("scales has the entry %g, which must be positive and finite", factor);
      // ONNX's scales are float32, and so is their product: 10 x 0.7 is 7, not just below it.
      const double length = factor * static_cast<double>(scale(i).source_length);
      const double rounded =
          length < 0x1p24 ? static_cast<double>(static_cast<float>(length)) : length;
      set_factor(scale(i), factor, checked_length(rounded));
    }
  }

  void read_sizes(const IntegerList& sizes) {
    sizes.require_size(axes_.rank(), "axes to resize");
    const schema::AspectPolicy policy = attributes_.keep_aspect_ratio_policy();
    std::optional<double> common;
    for (int i = 0; i < axes_.rank(); ++i) {
      if (sizes[i] < 0)
        reject("sizes = %s has a negative entry", describe(sizes.as_shape()).c_str());
      scale(i).length = sizes[i];
      if (scale(i).source_length == 0) continue;
      const double factor =
          static_cast<double>(sizes[i]) / static_cast<double>(scale(i).source_length);
      if (!common || (factor < *common) == (policy == schema::AspectPolicy::not_larger))
        common = factor;
    }
    if (policy == schema::AspectPolicy::stretch) return;
    for (int i = 0; i < axes_.rank(); ++i) {
      const double factor = common.value_or(1);
      set_factor(scale(i), factor,
                 checked_length(factor * static_cast<double>(scale(i).source_length) + 0.5));
    }
  }

  void read_roi(const Call& call) {
    if (!is_given(call, kRoi)) return;
    const Tensor& roi = call.input(kRoi);
    if (roi.rank() != 1 || roi.count() != int64_t{2} * axes_.rank()) {
      reject("roi has the shape %s, but must list %d starts and then as many ends",
             describe(roi.shape).c_str(), axes_.rank());
    }
    for (int i = 0; i < axes_.rank(); ++i) {
      scale(i).start = real_at(roi, i);
      scale(i).end = real_at(roi, axes_.rank() + i);
      if (!std::isfinite(scale(i).end - scale(i).start)) reject("roi must be finite");
    }
  }

  const schema::Resize& attributes_;
  Shape axes_;
  Resampling resampling_;
  std::optional<ResizePlan> plan_;
};

constexpr uint32_t kListFlags = WINNOW_PORT_OPTIONAL | WINNOW_PORT_SETS_SHAPE;
constexpr winnow_port kInputs[] = {{"x"},
                                   {"roi", kListFlags, kFloatTypes},
                                   {"scales", kListFlags, kFloatTypes},
                                   list_port("sizes")};
constexpr winnow_port kOutputs[] = {{"y"}};

}  // namespace

template <>
BuiltIn define<schema::Resize>() {
  return built_in<schema::Resize, Resize>(kInputs, kOutputs);
}

}  // namespace winnow::internal
