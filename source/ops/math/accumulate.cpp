// CumSum, Softmax and LogSoftmax, as in ONNX: each turns a line into another as long.
#include "kernels/accumulate/accumulate_plan.hpp"
#include "ops/arguments.hpp"

namespace winnow::internal {
namespace {

using Kind = LineOperation::Kind;

class AlongAxis final : public Execution {
 public:
  explicit AlongAxis(const schema::CumSum& attributes)
      : operation_{Kind::running_sum, 1, attributes.exclusive(), attributes.reverse()},
        axis_(attributes.axis()) {}
  explicit AlongAxis(const schema::Softmax& attributes)
      : operation_{Kind::softmax}, axis_(attributes.axis()) {}
  explicit AlongAxis(const schema::LogSoftmax& attributes)
      : operation_{Kind::log_softmax}, axis_(attributes.axis()) {}

  void resize(Call& call) override {
    const Tensor& x = call.input(0);
    const bool has_port = operation_.kind == Kind::running_sum;
    const int axis =
        checked_axis(has_port ? integer_parameter(call, 1, axis_, "axis") : *axis_, x.rank());
    call.set_output(0, x.dtype, x.shape);
    if (x.count() != 0) plan_.emplace(x, axis, operation_, x.dtype, call.executor());
  }

  void execute(Call& call) override {
    std::byte* output = call.output(0);
    plan_->run(call.input(0).data, output, call.scratch(plan_->scratch_size()), call.executor());
  }

 private:
  LineOperation operation_;
  flatbuffers::Optional<int64_t> axis_;
  std::optional<AccumulatePlan> plan_;
};

constexpr winnow_port kSumInputs[] = {
    {"x", 0, kNumericTypes},
    {"axis", WINNOW_PORT_OPTIONAL | WINNOW_PORT_SETS_SHAPE, kIntegerTypes}};
constexpr winnow_port kSoftmaxInputs[] = {{"x", 0, kFloatTypes}};
constexpr winnow_port kOutputs[] = {{"y"}};

}  // namespace

template <>
BuiltIn define<schema::CumSum>() {
  return built_in<schema::CumSum, AlongAxis>(kSumInputs, kOutputs);
}

template <>
BuiltIn define<schema::Softmax>() {
  return built_in<schema::Softmax, AlongAxis>(kSoftmaxInputs, kOutputs);
}

template <>
BuiltIn define<schema::LogSoftmax>() {
  return built_in<schema::LogSoftmax, AlongAxis>(kSoftmaxInputs, kOutputs);
}

}  // namespace winnow::internal
