#include "kernels/sort/sort_plan.hpp"

#include "ops/arguments.hpp"

namespace winnow::internal {
namespace {

enum Output : size_t { kValues, kIndices };

class Sort final : public Execution {
 public:
  explicit Sort(const schema::Sort& attributes) : attributes_(attributes) {}

  void resize(Call& call) override {
    const Tensor& x = call.input(0);
    const int axis = checked_axis(attributes_.axis(), x.rank());
    const DType index_type = checked_index_type(attributes_.index_type(), axis_length(x, axis));
    call.set_output(kValues, x.dtype, x.shape);
    call.set_output(kIndices, index_type, x.shape);
    const Prefer first = attributes_.descending() ? Prefer::largest : Prefer::smallest;
    if (x.count() > 0) plan_.emplace(x, axis, first, index_type, call.executor());
  }

  void execute(Call& call) override {
    const ResultOutputs outputs{.indices = call.output(kIndices), .values = call.output(kValues)};
    plan_->run(call.input(0).data, outputs, call.scratch(plan_->scratch_size()), call.executor());
  }

 private:
  const schema::Sort& attributes_;
  std::optional<SortPlan> plan_;
};

constexpr winnow_port kInputs[] = {{"x"}};
constexpr winnow_port kOutputs[] = {{"values"}, {"indices"}};

}  // namespace

template <>
BuiltIn define<schema::Sort>() {
  return built_in<schema::Sort, Sort>(kInputs, kOutputs);
}

}  // namespace winnow::internal
