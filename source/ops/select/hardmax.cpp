// Hardmax: ArgMax, and then OneHot.
#include "kernels/arg_max/arg_max_plan.hpp"
#include "kernels/coordinates/one_hot.hpp"
#include "kernels/layout/scratch_layout.hpp"
#include "ops/arguments.hpp"

namespace winnow::internal {
namespace {

class Hardmax final : public Execution {
 public:
  explicit Hardmax(const schema::Hardmax& attributes) : attributes_(attributes) {}

  void resize(Call& call) override {
    const Tensor& x = call.input(0);
    const int axis = checked_axis(attributes_.axis(), x.rank());
    call.set_output(0, x.dtype, x.shape);
    if (x.count() == 0) return;

    const int64_t length = axis_length(x, axis);
    const DType index_type = length <= INT32_MAX ? WINNOW_INT32 : WINNOW_INT64;
    const Tensor indices = dense_tensor(nullptr, index_type, reduced_shape(x, axis, false));
    search_.emplace(x, axis, Order(x.dtype, Prefer::largest, Nans::win), false, index_type,
                    call.executor());
    spread_ = OneHotPlan(indices, axis, length, false, x.item_size(), call.executor());
    ScratchLayout layout;
    work_ = layout.add_bytes(std::max(search_->scratch_size(), spread_.scratch_size()));
    indices_ = layout.add_bytes(indices.byte_size());
    scratch_size_ = layout.size();
    store_one(x.dtype, one_);
  }

  void execute(Call& call) override {
    static constexpr std::byte kZero[8] = {};
    std::byte* scratch = call.scratch(scratch_size_);
    search_->run(call.input(0).data, {indices_.in(scratch), nullptr}, work_.in(scratch),
                 call.executor());
    one_hot(spread_, {indices_.in(scratch), one_, kZero, call.output(0)}, work_.in(scratch),
            call.executor());
  }

 private:
  const schema::Hardmax& attributes_;
  std::optional<ArgMaxPlan> search_;
  OneHotPlan spread_;
  ByteSlot work_;
  ByteSlot indices_;
  int64_t scratch_size_ = 0;
  std::byte one_[8] = {};
};

constexpr winnow_port kInputs[] = {{"x"}};
constexpr winnow_port kOutputs[] = {{"y"}};

}  // namespace

template <>
BuiltIn define<schema::Hardmax>() {
  return built_in<schema::Hardmax, Hardmax>(kInputs, kOutputs);
}

}  // namespace winnow::internal
