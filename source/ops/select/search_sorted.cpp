#include "kernels/sort/search_sorted_plan.hpp"

#include <optional>

#include "base/arithmetic.hpp"
#include "ops/arguments.hpp"

namespace winnow::internal {
namespace {

enum Input : size_t { kSorted, kX };

void check_pairing(const Tensor& sorted, const Tensor& x) {
  if (sorted.dtype != x.dtype) {
    reject("sorted is %s but x is %s; they must have one type", dtype_name(sorted.dtype),
           dtype_name(x.dtype));
  }
  if (sorted.rank() <= 1) return;
  if (sorted.rank() != x.rank() ||
      !std::equal(x.shape.begin(), x.shape.end() - 1, sorted.shape.begin())) {
    reject("sorted has the shape %s and x has %s; they may differ only in the last dimension",
           describe(sorted.shape).c_str(), describe(x.shape).c_str());
  }
}

class SearchSorted final : public Execution {
 public:
  explicit SearchSorted(const schema::SearchSorted& attributes) : attributes_(attributes) {}

  void resize(Call& call) override {
    const Tensor& sorted = call.input(kSorted);
    const Tensor& x = call.input(kX);
    check_pairing(sorted, x);
    // The position after the last element is a result too.
    const int64_t positions = checked_add(axis_length(sorted, sorted.rank() - 1), 1);
    const DType index_type = checked_index_type(attributes_.index_type(), positions);
    call.set_output(0, index_type, x.shape);
    if (x.count() > 0) plan_.emplace(sorted, x, attributes_.right(), index_type, call.executor());
  }

  void execute(Call& call) override {
    std::byte* indices = call.output(0);
    plan_->run(call.input(kSorted), call.input(kX).data, indices,
               call.scratch(plan_->scratch_size()), call.executor());
  }

 private:
  const schema::SearchSorted& attributes_;
  std::optional<SearchSortedPlan> plan_;
};

constexpr winnow_port kInputs[] = {{"sorted"}, {"x"}};
constexpr winnow_port kOutputs[] = {{"indices"}};

}  // namespace

template <>
BuiltIn define<schema::SearchSorted>() {
  return built_in<schema::SearchSorted, SearchSorted>(kInputs, kOutputs);
}

}  // namespace winnow::internal
