// ScatterElements and ScatterND: a copy of the data, and then a gather's loop nest in reverse.
#include <optional>

#include "base/arithmetic.hpp"
#include "kernels/gather/scatter_mean.hpp"
#include "kernels/layout/scratch_layout.hpp"
#include "kernels/layout/strided_copy.hpp"
#include "ops/index/index_arguments.hpp"
#include "parallel/polling.hpp"

namespace winnow::internal {
namespace {

enum Input : size_t { kData, kIndices, kUpdates };

class Scatter final : public Execution {
 public:
  explicit Scatter(const schema::ScatterElements& attributes)
      : describe_(elements_along), axis_(attributes.axis()), reduction_(attributes.reduction()) {}
  explicit Scatter(const schema::ScatterND& attributes)
      : describe_(slices_at), reduction_(attributes.reduction()) {}

  void resize(Call& call) override {
    const Tensor& data = call.input(kData);
    const Tensor& updates = call.input(kUpdates);
    if (takes_mean() && data.dtype == WINNOW_BOOL) {
      fail(WINNOW_UNSUPPORTED, "reduction = mean does not take bool");
    }
    const DType moved = takes_mean() ? WINNOW_INT64 : data.dtype;
    checked_byte_size(moved, data.shape);
    use_ = describe_(dense_tensor(nullptr, moved, data.shape), call.input(kIndices), axis_);
    if (updates.shape != use_.nest.shape) {
      reject("updates has the shape %s, but data and indices call for %s",
             describe(updates.shape).c_str(), describe(use_.nest.shape).c_str());
    }
    call.set_output(0, data.dtype, data.shape);
    plan_.reset();
    if (updates.count() == 0 || data.count() == 0 || !call.wants(0)) return;

    plan_.emplace(use_.nest, takes_mean() ? dense_strides(updates.shape) : updates.strides);
    if (takes_mean()) return;
    // In the order of the schema's enum, after `none`.
    static constexpr Join kJoins[] = {Join::add, Join::multiply, Join::largest, Join::smallest};
    method_ = reduction_ == schema::Reduction::none
                  ? plan_->copying(Direction::scatter)
                  : GatherScatterPlan::Method{
                        reducing_mover(kJoins[static_cast<size_t>(reduction_) - 1], data.dtype)};
  }

  void execute(Call& call) override {
    const Tensor& indices = call.input(kIndices);
    std::byte* output = call.output(0);
    if (output != nullptr) copy_dense(call.input(kData), output, call.executor());
    if (plan_ && takes_mean()) return take_means(call, output);
    if (!plan_ || !plan_->scatter(method_, output, indices.data, call.input(kUpdates).data,
                                  call.executor())) {
      use_.check(indices, call.executor());
    }
  }

 private:
  bool takes_mean() const { return reduction_ == schema::Reduction::mean; }

  // A gather from the numbers 0, 1, 2, ... tells which element each update is aimed at.
  void take_means(Call& call, std::byte* output) const {
    const Tensor& indices = call.input(kIndices);
    const Tensor& updates = call.input(kUpdates);
    const int64_t count = call.input(kData).count();
    ScratchLayout layout;
    const auto groups_slot = layout.add<MeanGroup>(count);
    const auto targets_slot = layout.add<int64_t>(updates.count());
    const ByteSlot updates_slot = layout.add_bytes(updates.byte_size());
    std::byte* scratch = call.scratch(layout.size());
    std::byte* numbers = groups_slot.bytes_in(scratch);
    std::byte* dense_updates = updates_slot.in(scratch);
    for (const auto [first, stop] : Stretches(count, call.executor())) {
      for (int64_t i = first; i < stop; ++i) store(i, numbers, i);
    }
    if (!plan_->gather(numbers, indices.data, targets_slot.bytes_in(scratch), call.executor()))
      return use_.check(indices, call.executor());
    copy_dense(updates, dense_updates, call.executor());
    scatter_mean(updates.dtype, output, {groups_slot.in(scratch), static_cast<size_t>(count)},
                 dense_updates, {targets_slot.in(scratch), static_cast<size_t>(updates.count())},
                 call.executor());
  }

  IndexUse (*describe_)(const Tensor& data, const Tensor& indices, int64_t setting);
  int64_t axis_ = 0;  // for ScatterND, its number of batch dimensions
  schema::Reduction reduction_;
  IndexUse use_;
  std::optional<GatherScatterPlan> plan_;
  GatherScatterPlan::Method method_;
};

constexpr winnow_port kInputs[] = {{"data", WINNOW_PORT_SHARED_TYPE},
                                   {"indices", 0, kIntegerTypes},
                                   {"updates", WINNOW_PORT_SHARED_TYPE}};
constexpr winnow_port kOutputs[] = {{"y"}};

}  // namespace

template <>
BuiltIn define<schema::ScatterElements>() {
  return built_in<schema::ScatterElements, Scatter>(kInputs, kOutputs, {.checks_values = true});
}

template <>
BuiltIn define<schema::ScatterND>() {
  return built_in<schema::ScatterND, Scatter>(kInputs, kOutputs, {.checks_values = true});
}

}  // namespace winnow::internal
