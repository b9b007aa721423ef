// NonZero: the coordinates of the elements that are not zero.
#include "kernels/coordinates/non_zero_plan.hpp"

#include <optional>

#include "ops/arguments.hpp"

namespace winnow::internal {
namespace {

class NonZero final : public Execution {
 public:
  explicit NonZero(const schema::NonZero& attributes) : attributes_(attributes) {}

  void resize(Call& call) override {
    const Tensor& x = call.input(0);
    const int64_t longest = x.rank() == 0 ? 1 : std::ranges::max(x.shape);
    index_type_ = checked_index_type(attributes_.index_type(), longest);
    call.set_output(0, index_type_, {x.rank(), WINNOW_UNKNOWN});
    plan_.emplace(x, x.shape, index_type_, call.executor());
  }

  void execute(Call& call) override {
    const Tensor& x = call.input(0);
    std::byte* scratch = call.scratch(plan_->scratch_size());
    call.set_output(0, index_type_, {x.rank(), plan_->count(x.data, scratch, call.executor())});
    if (std::byte* coordinates = call.output(0))
      plan_->write(coordinates, scratch, call.executor());
  }

 private:
  const schema::NonZero& attributes_;
  DType index_type_ = WINNOW_INT64;
  std::optional<NonZeroPlan> plan_;
};

constexpr winnow_port kInputs[] = {{"x"}};
constexpr winnow_port kOutputs[] = {{"coordinates"}};

}  // namespace

template <>
BuiltIn define<schema::NonZero>() {
  return built_in<schema::NonZero, NonZero>(kInputs, kOutputs);
}

}  // namespace winnow::internal
