// OneHot: each index becomes a line that is off everywhere but at that index.
#include "kernels/coordinates/one_hot.hpp"

#include "ops/arguments.hpp"

namespace winnow::internal {
namespace {

enum Input : size_t { kIndices, kDepth, kOn, kOff };

// The types of `on` and `off` are known to agree.
DType checked_value_type(const Call& call) {
  DType dtype = WINNOW_FLOAT32;
  if (call.has_input(kOn)) dtype = single_value(call.input(kOn), "on").dtype;
  if (call.has_input(kOff)) dtype = single_value(call.input(kOff), "off").dtype;
  return dtype;
}

class OneHot final : public Execution {
 public:
  explicit OneHot(const schema::OneHot& attributes) : attributes_(attributes) {}

  void resize(Call& call) override {
    const Tensor& indices = call.input(kIndices);
    const int64_t depth = integer_parameter(call, kDepth, attributes_.depth(), "depth");
    if (depth < 0) reject("depth = %" PRId64 " is negative", depth);
    const int axis = checked_axis(attributes_.axis(), indices.rank() + 1);
    const DType dtype = checked_value_type(call);
    Shape shape = indices.shape;
    shape.insert(axis, depth);
    if (checked_byte_size(dtype, shape) > 0) {
      const bool wraps = attributes_.negative() == schema::NegativeRule::wrap;
      plan_ = OneHotPlan(indices, axis, depth, wraps, element_size(dtype), call.executor());
    }
    call.set_output(0, dtype, shape);
    store_one(dtype, one_);
  }

  void execute(Call& call) override {
    static constexpr std::byte kZero[8] = {};
    const std::byte* on = call.has_input(kOn) ? call.input(kOn).data : one_;
    const std::byte* off = call.has_input(kOff) ? call.input(kOff).data : kZero;
    one_hot(plan_, {call.input(kIndices).data, on, off, call.output(0)},
            call.scratch(plan_.scratch_size()), call.executor());
  }

 private:
  const schema::OneHot& attributes_;
  OneHotPlan plan_;
  std::byte one_[8] = {};
};

constexpr winnow_port kInputs[] = {
    {"indices", 0, kNumericTypes},
    {"depth", WINNOW_PORT_OPTIONAL | WINNOW_PORT_SETS_SHAPE, kNumericTypes},
    {"on", WINNOW_PORT_OPTIONAL | WINNOW_PORT_SHARED_TYPE},
    {"off", WINNOW_PORT_OPTIONAL | WINNOW_PORT_SHARED_TYPE}};
constexpr winnow_port kOutputs[] = {{"y"}};

}  // namespace

template <>
BuiltIn define<schema::OneHot>() {
  return built_in<schema::OneHot, OneHot>(kInputs, kOutputs);
}

}  // namespace winnow::internal
