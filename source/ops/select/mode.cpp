#include "kernels/mode/mode_plan.hpp"

#include "ops/arguments.hpp"

namespace winnow::internal {
namespace {

enum Output : size_t { kValues, kIndices };

class Mode final : public Execution {
 public:
  explicit Mode(const schema::Mode& attributes) : attributes_(attributes) {}

  void resize(Call& call) override {
    const Tensor& x = call.input(0);
    const int axis = checked_axis(attributes_.axis(), x.rank());
    const int64_t length = nonempty_axis_length(x, axis);
    const DType index_type = checked_index_type(attributes_.index_type(), length);
    const Shape shape = reduced_shape(x, axis, attributes_.keepdims());
    call.set_output(kValues, x.dtype, shape);
    call.set_output(kIndices, index_type, shape);
    if (x.count() > 0) plan_.emplace(x, axis, index_type, call.executor());
  }

  void execute(Call& call) override {
    const ResultOutputs outputs{.indices = call.output(kIndices), .values = call.output(kValues)};
    plan_->run(call.input(0).data, outputs, call, call.executor());
  }

 private:
  const schema::Mode& attributes_;
  std::optional<ModePlan> plan_;
};

constexpr winnow_port kInputs[] = {{"x"}};
constexpr winnow_port kOutputs[] = {{"values"}, {"indices"}};

}  // namespace

template <>
BuiltIn define<schema::Mode>() {
  return built_in<schema::Mode, Mode>(kInputs, kOutputs);
}

}  // namespace winnow::internal
