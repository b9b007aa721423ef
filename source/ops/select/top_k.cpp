#include "kernels/top_k/top_k_plan.hpp"

#include "ops/arguments.hpp"

namespace winnow::internal {
namespace {

enum Input : size_t { kX, kK };
enum Output : size_t { kValues, kIndices };

class TopK final : public Execution {
 public:
  explicit TopK(const schema::TopK& attributes) : attributes_(attributes) {}

  void resize(Call& call) override {
    const Tensor& x = call.input(kX);
    const int axis = checked_axis(attributes_.axis(), x.rank());
    const int64_t length = axis_length(x, axis);
    const int64_t k = integer_parameter(call, kK, attributes_.k(), "k");
    if (k < 0) reject("k = %" PRId64 " is negative", k);
    if (k > length) {
      reject("k = %" PRId64 " exceeds the %" PRId64 " elements of axis %d", k, length, axis);
    }
    const DType index_type = checked_index_type(attributes_.index_type(), length);
    Shape shape = x.rank() == 0 && k == 0 ? Shape{0} : x.shape;
    if (x.rank() > 0) shape[axis] = k;
    call.set_output(kValues, x.dtype, shape);
    call.set_output(kIndices, index_type, shape);
    if (shape.count() == 0) return;

    const Prefer prefer = attributes_.largest() ? Prefer::largest : Prefer::smallest;
    const Order order = attributes_.nan() == schema::NanRule::ignore
                            ? Order(x.dtype, prefer, Nans::lose)
                            : Order::sorting(x.dtype, prefer);
    plan_.emplace(x, axis, order, k, attributes_.sorted(), index_type, call.executor());
  }

  void execute(Call& call) override {
    const ResultOutputs outputs{.indices = call.output(kIndices), .values = call.output(kValues)};
    plan_->run(call.input(kX).data, outputs, call.scratch(plan_->scratch_size()), call.executor());
  }

 private:
  const schema::TopK& attributes_;
  std::optional<TopKPlan> plan_;
};

constexpr winnow_port kInputs[] = {
    {"x"}, {"k", WINNOW_PORT_OPTIONAL | WINNOW_PORT_SETS_SHAPE, kIntegerTypes}};
constexpr winnow_port kOutputs[] = {{"values"}, {"indices"}};

}  // namespace

template <>
BuiltIn define<schema::TopK>() {
  return built_in<schema::TopK, TopK>(kInputs, kOutputs);
}

}  // namespace winnow::internal
