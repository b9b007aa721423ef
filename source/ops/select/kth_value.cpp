// KthValue and Median.
#include <optional>

#include "kernels/sort/kth_value_plan.hpp"
#include "ops/arguments.hpp"

namespace winnow::internal {
namespace {

enum Input : size_t { kX, kK };
enum Output : size_t { kValues, kIndices };

int64_t rank_of(const schema::KthValue& attributes, const Call& call, int axis, int64_t length) {
  const int64_t k = integer_parameter(call, kK, attributes.k(), "k");
  if (k < 1) reject("k = %" PRId64 " is below 1, the place of the smallest element", k);
  if (k > length) {
    reject("k = %" PRId64 " exceeds the %" PRId64 " elements of axis %d", k, length, axis);
  }
  return k - 1;
}

int64_t rank_of(const schema::Median&, const Call&, int, int64_t length) {
  return (length - 1) / 2;
}

template <class Parameters>
class AtPlace final : public Execution {
 public:
  explicit AtPlace(const Parameters& attributes) : attributes_(attributes) {}

  void resize(Call& call) override {
    const Tensor& x = call.input(kX);
    const int axis = checked_axis(attributes_.axis(), x.rank());
    const int64_t length = nonempty_axis_length(x, axis);
    const int64_t rank = rank_of(attributes_, call, axis, length);
    const Shape shape = reduced_shape(x, axis, attributes_.keepdims());
    const DType index_type = checked_index_type(attributes_.index_type(), length);
    call.set_output(kValues, x.dtype, shape);
    call.set_output(kIndices, index_type, shape);
    constexpr bool kNanWins = std::is_same_v<Parameters, schema::Median>;
    if (x.count() > 0) plan_.emplace(x, axis, rank, kNanWins, index_type, call.executor());
  }

  void execute(Call& call) override {
    const ResultOutputs outputs{.indices = call.output(kIndices), .values = call.output(kValues)};
    plan_->run(call.input(kX).data, outputs, call.scratch(plan_->scratch_size()), call.executor());
  }

 private:
  const Parameters& attributes_;
  std::optional<KthValuePlan> plan_;
};

constexpr winnow_port kInputs[] = {
    {"x"}, {"k", WINNOW_PORT_OPTIONAL | WINNOW_PORT_SETS_SHAPE, kIntegerTypes}};
constexpr winnow_port kOutputs[] = {{"values"}, {"indices"}};

}  // namespace

template <>
BuiltIn define<schema::KthValue>() {
  return built_in<schema::KthValue, AtPlace<schema::KthValue>>(kInputs, kOutputs);
}

template <>
BuiltIn define<schema::Median>() {
  return built_in<schema::Median, AtPlace<schema::Median>>(std::span(kInputs, 1), kOutputs);
}

}  // namespace winnow::internal
