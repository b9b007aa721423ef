// MaxPool over two axes, as in ONNX, and KeepPeaks, which compares each element with its result.
#include "kernels/pool/max_pool_plan.hpp"
#include "ops/arguments.hpp"

namespace winnow::internal {
namespace {

const Tensor& checked_images(const Tensor& x) {
  if (x.rank() != 4) {
    reject("x must be [batch, channels, height, width], but has the shape %s",
           describe(x.shape).c_str());
  }
  return x;
}

// Fails unless the list has `count` entries, none below `least`.
Shape checked_list(const IntegerList& list, const char* name, int count, int64_t least) {
  list.require_size(count, count == 2 ? "axes to pool" : "ends of the axes to pool");
  const Shape values = list.as_shape();
  if (*std::ranges::min_element(values) < least)
    reject("%s = %s has an entry below %" PRId64, name, describe(values).c_str(), least);
  return values;
}

Shape kernel_shape(const flatbuffers::Vector<int64_t>* attribute) {
  return checked_list({attribute, "kernel_shape"}, "kernel_shape", 2, 1);
}

// The default's entries are the least that are allowed.
Shape list_or(const flatbuffers::Vector<int64_t>* attribute, const char* name,
              const Shape& fallback) {
  const IntegerList list(attribute, name);
  return list.size() == 0 ? fallback : checked_list(list, name, fallback.rank(), fallback[0]);
}

// `axis` is 0 for the height and 1 for the width.
Windows windows_along(const Tensor& x, int axis, const schema::MaxPool& attributes) {
  const int64_t length = x.shape[2 + axis];
  const int64_t size = kernel_shape(attributes.kernel_shape())[axis];
  const int64_t stride = list_or(attributes.strides(), "strides", {1, 1})[axis];
  const int64_t dilation = list_or(attributes.dilations(), "dilations", {1, 1})[axis];
  const Shape pads = list_or(attributes.pads(), "pads", {0, 0, 0, 0});
  const int64_t extent = checked_add(checked_multiply(size - 1, dilation), 1);
  const int64_t padded = checked_add(checked_add(length, pads[axis]), pads[2 + axis]);
  // This bounds every place that is computed from here on.
  checked_add(checked_add(padded, extent), stride);
  if (attributes.auto_pad() != schema::AutoPad::none) {
    if (padded != length) reject("give either pads or auto_pad, and not both");
    const int64_t count = divide_up(length, stride);
    const int64_t total = std::max<int64_t>((count - 1) * stride + extent - length, 0);
    const bool is_upper = attributes.auto_pad() == schema::AutoPad::same_upper;
    return {length, count, size, stride, dilation, is_upper ? total / 2 : total - total / 2};
  }
  const int64_t room = padded - extent + stride;
  if (room < 0) {
    reject("a window of %" PRId64 " does not fit the %" PRId64 " elements of axis %d and its pads",
           extent, padded, 2 + axis);
  }
  int64_t count = attributes.ceil_mode() ? divide_up(room, stride) : room / stride;
  // ONNX drops a last window that would start after the source.
  if (attributes.ceil_mode() && count > 0 && (count - 1) * stride >= length + pads[axis]) --count;
  return {length, count, size, stride, dilation, pads[axis]};
}

Pooling pooling_of(const Tensor& x, const schema::MaxPool& attributes) {
  return {windows_along(x, 0, attributes), windows_along(x, 1, attributes), false,
          attributes.storage_order()};
}

Pooling pooling_of(const Tensor& x, const schema::KeepPeaks& attributes) {
  const Shape sizes = kernel_shape(attributes.kernel_shape());
  if (sizes[0] % 2 == 0 || sizes[1] % 2 == 0)
    reject("kernel_shape = %s must be odd, so that windows have a centre", describe(sizes).c_str());
  const auto centred = [](int64_t length, int64_t size) {
    checked_add(length, size);
    return Windows{length, length, size, 1, 1, size / 2};
  };
  return {centred(x.shape[2], sizes[0]), centred(x.shape[3], sizes[1]), true};
}

template <class Parameters>
class Pool2d final : public Execution {
 public:
  explicit Pool2d(const Parameters& attributes) : attributes_(attributes) {}

  void resize(Call& call) override {
    const Tensor& x = checked_images(call.input(0));
    const Pooling pooling = pooling_of(x, attributes_);
    const Shape shape{x.shape[0], x.shape[1], pooling.down.count, pooling.across.count};
    checked_byte_size(x.dtype, shape);
    call.set_output(0, x.dtype, shape);
    if (kHasIndices) call.set_output(1, WINNOW_INT64, shape);
    if (shape.count() == 0) return;
    if (x.count() == 0) reject("the shape %s has no element to pool", describe(x.shape).c_str());
    plan_.emplace(x, pooling, call.executor());
  }

  void execute(Call& call) override {
    std::byte* y = call.output(0);
    std::byte* indices = kHasIndices ? call.output(1) : nullptr;
    plan_->run(call.input(0).data, y, indices, call.scratch(plan_->scratch_size()),
               call.executor());
  }

 private:
  static constexpr bool kHasIndices = std::is_same_v<Parameters, schema::MaxPool>;

  const Parameters& attributes_;
  std::optional<MaxPoolPlan> plan_;
};

constexpr winnow_port kPoolInputs[] = {
    {"x", 0, kFloatTypes | type_bit(WINNOW_INT8) | type_bit(WINNOW_UINT8)}};
constexpr winnow_port kPoolOutputs[] = {{"y"}, {"indices"}};
constexpr winnow_port kPeakInputs[] = {{"x", 0, type_bit(WINNOW_FLOAT32)}};
constexpr winnow_port kPeakOutputs[] = {{"y"}};

}  // namespace

template <>
BuiltIn define<schema::MaxPool>() {
  return built_in<schema::MaxPool, Pool2d<schema::MaxPool>>(kPoolInputs, kPoolOutputs);
}

template <>
BuiltIn define<schema::KeepPeaks>() {
  return built_in<schema::KeepPeaks, Pool2d<schema::KeepPeaks>>(kPeakInputs, kPeakOutputs);
}

}  // namespace winnow::internal
