// ArgMax and ArgMin.
#include "kernels/arg_max/arg_max_plan.hpp"
#include "ops/arguments.hpp"

namespace winnow::internal {
namespace {

enum Output : size_t { kIndices, kValues };

template <class Attributes, Prefer kPrefer>
class ArgExtreme final : public Execution {
 public:
  explicit ArgExtreme(const Attributes& attributes) : attributes_(attributes) {}

  void resize(Call& call) override {
    const Tensor& x = call.input(0);
    const int axis = checked_axis(attributes_.axis(), x.rank());
    const int64_t length = nonempty_axis_length(x, axis);
    const DType index_type = checked_index_type(attributes_.index_type(), length);
    const Shape shape = reduced_shape(x, axis, attributes_.keepdims());
    call.set_output(kIndices, index_type, shape);
    call.set_output(kValues, x.dtype, shape);
    if (x.count() == 0) return;

    const Nans nans = attributes_.nan() == schema::NanRule::ignore ? Nans::lose : Nans::win;
    const bool last = attributes_.tie() == schema::TieRule::last;
    plan_.emplace(x, axis, Order(x.dtype, kPrefer, nans), last, index_type, call.executor());
  }

  void execute(Call& call) override {
    const ResultOutputs outputs{call.output(kIndices), call.output(kValues)};
    plan_->run(call.input(0).data, outputs, call.scratch(plan_->scratch_size()), call.executor());
  }

 private:
  const Attributes& attributes_;
  std::optional<ArgMaxPlan> plan_;
};

constexpr winnow_port kInputs[] = {{"x"}};
constexpr winnow_port kOutputs[] = {{"indices"}, {"values"}};

}  // namespace

template <>
BuiltIn define<schema::ArgMax>() {
  return built_in<schema::ArgMax, ArgExtreme<schema::ArgMax, Prefer::largest>>(kInputs, kOutputs);
}

template <>
BuiltIn define<schema::ArgMin>() {
  return built_in<schema::ArgMin, ArgExtreme<schema::ArgMin, Prefer::smallest>>(kInputs, kOutputs);
}

}  // namespace winnow::internal
