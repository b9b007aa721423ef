// Constant, ConstantOfShape, Shape, Size and Range, as in ONNX.
#include <cmath>

#include "core/stored_tensor.hpp"
#include "kernels/layout/strided_copy.hpp"
#include "ops/arguments.hpp"
#include "parallel/polling.hpp"

namespace winnow::internal {
namespace {

class Constant final : public Execution {
 public:
  Constant(const schema::Constant& attributes, const Allocator& allocator) : pool_(allocator) {
    if (attributes.value() == nullptr) reject("value is missing");
    value_ = read_constant(*attributes.value(), pool_);
  }

  void resize(Call& call) override { call.set_output(0, value_.dtype, value_.shape); }
  void execute(Call& call) override { copy_dense(value_, call.output(0), call.executor()); }

 private:
  Pool pool_;
  Tensor value_;
};

class ConstantOfShape final : public Execution {
 public:
  ConstantOfShape(const schema::ConstantOfShape& attributes, const Allocator& allocator)
      : attributes_(attributes), pool_(allocator) {
    static constexpr float kZero = 0;
    value_ = attributes.value() != nullptr ? read_constant(*attributes.value(), pool_)
                                           : dense_tensor(&kZero, WINNOW_FLOAT32, {});
    if (value_.count() != 1) {
      reject("value must be a single element, but has the shape %s",
             describe(value_.shape).c_str());
    }
  }

  void resize(Call& call) override {
    const Shape shape = list_parameter(call, 0, attributes_.shape(), "shape");
    checked_byte_size(value_.dtype, shape);
    call.set_output(0, value_.dtype, shape);
    count_ = shape.count();
  }

  void execute(Call& call) override {
    fill(value_.data, value_.item_size(), count_, call.output(0), call.executor());
  }

 private:
  const schema::ConstantOfShape& attributes_;
  Pool pool_;
  Tensor value_;
  int64_t count_ = 0;
};

class ShapeOf final : public Execution {
 public:
  explicit ShapeOf(const schema::Shape& attributes) : attributes_(attributes) {}

  void resize(Call& call) override {
    const int rank = call.input(0).rank();
    const auto clamped = [&](int64_t axis) {
      return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
    };
    first_ = clamped(attributes_.start());
    count_ = std::max<int64_t>(clamped(attributes_.end().value_or(rank)) - first_, 0);
    call.set_output(0, WINNOW_INT64, {count_});
  }

  void execute(Call& call) override {
    std::memcpy(call.output(0), call.input(0).shape.begin() + first_,
                static_cast<size_t>(count_) * sizeof(int64_t));
  }

 private:
  const schema::Shape& attributes_;
  int64_t first_ = 0;
  int64_t count_ = 0;
};

class Size final : public Execution {
 public:
  explicit Size(const schema::Size& /*attributes*/) {}

  void resize(Call& call) override { call.set_output(0, WINNOW_INT64, {}); }
  void execute(Call& call) override { store<int64_t>(call.input(0).count(), call.output(0)); }
};

class Range final : public Execution {
 public:
  explicit Range(const schema::Range& /*attributes*/) {}

  void resize(Call& call) override {
    const DType dtype = call.input(0).dtype;
    const std::byte* start = single_value(call.input(0), "start").data;
    const std::byte* limit = single_value(call.input(1), "limit").data;
    const std::byte* delta = single_value(call.input(2), "delta").data;
    if (load_real(dtype, delta) == 0) reject("delta is 0");
    count_ =
        is_float(dtype)
            ? count_reals(load_real(dtype, start), load_real(dtype, limit), load_real(dtype, delta))
            : count_integers(load_integer(dtype, start), load_integer(dtype, limit),
                             load_integer(dtype, delta));
    call.set_output(0, dtype, {count_});
  }

  void execute(Call& call) override {
    const Tensor& start = call.input(0);
    const Tensor& delta = call.input(2);
    std::byte* output = call.output(0);
    if (is_float(start.dtype)) {
      const double first = load_real(start.dtype, start.data);
      const double step = load_real(start.dtype, delta.data);
      for (const auto [begin, end] : Stretches(count_, call.executor())) {
        for (int64_t i = begin; i < end; ++i) {
          store_real(first + static_cast<double>(i) * step, start.dtype,
                     output + i * start.item_size());
        }
      }
      return;
    }
    with_width(start.item_size(), [&, count = count_]<class Bits>(Bits) {
      auto value = static_cast<uint64_t>(load<Bits>(start.data));
      const auto step = static_cast<uint64_t>(load<Bits>(delta.data));
      for (const auto [begin, end] : Stretches(count, call.executor())) {
        for (int64_t i = begin; i < end; ++i, value += step)
          store(static_cast<Bits>(value), output, i);
      }
    });
  }

 private:
  [[noreturn]] static void fail_too_long() {
    fail(WINNOW_LIMIT_EXCEEDED, "the number of elements from start to limit overflows 64 bits");
  }

  static int64_t count_reals(double start, double limit, double delta) {
    const double count = std::ceil((limit - start) / delta);
    if (std::isnan(count))
      reject("start = %g, limit = %g and delta = %g give no length", start, limit, delta);
    if (count >= 0x1p63) fail_too_long();
    return static_cast<int64_t>(std::max(count, 0.0));
  }

  static int64_t count_integers(int64_t start, int64_t limit, int64_t delta) {
    if (delta < 0) std::swap(start, limit);
    if (limit <= start) return 0;
    const uint64_t distance = static_cast<uint64_t>(limit) - static_cast<uint64_t>(start);
    const uint64_t step =
        delta < 0 ? 0 - static_cast<uint64_t>(delta) : static_cast<uint64_t>(delta);
    const uint64_t count = (distance - 1) / step + 1;
    if (count > INT64_MAX) fail_too_long();
    return static_cast<int64_t>(count);
  }

  int64_t count_ = 0;
};

constexpr winnow_port range_port(const char* name) {
  return {name, WINNOW_PORT_SETS_SHAPE | WINNOW_PORT_SHARED_TYPE, kFloatTypes | kSignedTypes};
}

constexpr winnow_port kX[] = {{"x"}};
constexpr winnow_port kShape[] = {list_port("shape")};
constexpr winnow_port kRangeInputs[] = {range_port("start"), range_port("limit"),
                                        range_port("delta")};
constexpr winnow_port kOutputs[] = {{"y"}};

}  // namespace

template <>
BuiltIn define<schema::Constant>() {
  return built_in<schema::Constant, Constant>({}, kOutputs);
}

template <>
BuiltIn define<schema::ConstantOfShape>() {
  return built_in<schema::ConstantOfShape, ConstantOfShape>(kShape, kOutputs);
}

template <>
BuiltIn define<schema::Shape>() {
  return built_in<schema::Shape, ShapeOf>(kX, kOutputs, {.reads_only_shapes = true});
}

template <>
BuiltIn define<schema::Size>() {
  return built_in<schema::Size, Size>(kX, kOutputs, {.reads_only_shapes = true});
}

template <>
BuiltIn define<schema::Range>() {
  return built_in<schema::Range, Range>(kRangeInputs, kOutputs);
}

}  // namespace winnow::internal
