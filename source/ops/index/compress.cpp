// Compress: the positions where the condition holds, and then a gather.
#include <optional>

#include "kernels/coordinates/non_zero_plan.hpp"
#include "kernels/gather/gather_scatter_plan.hpp"
#include "kernels/layout/scratch_layout.hpp"
#include "ops/arguments.hpp"
#include "parallel/polling.hpp"

namespace winnow::internal {
namespace {

enum Input : size_t { kX, kCondition };

// A condition may be longer than what it chooses from, as long as the excess is false.
void check_excess(const Tensor& condition, int64_t length, const Executor& executor) {
  const int64_t stride = condition.strides[0];
  Progress progress(executor);
  for (int64_t i = length; i < condition.shape[0] && (stride != 0 || i == length); ++i) {
    progress.advance();
    if (condition.data[i * stride] != std::byte{0}) {
      reject("condition[%" PRId64 "] is true, but there are only %" PRId64 " to choose from", i,
             length);
    }
  }
}

class Compress final : public Execution {
 public:
  explicit Compress(const schema::Compress& attributes) : attributes_(attributes) {}

  void resize(Call& call) override {
    Tensor condition = call.input(kCondition);
    if (condition.rank() != 1) {
      reject("input condition must be a list, but has the shape %s",
             describe(condition.shape).c_str());
    }
    describe_nest(call.input(kX));
    call.set_output(0, nest_.dtype, nest_.shape);

    condition.shape[0] = std::min(condition.shape[0], nest_.lengths.count());
    search_.emplace(condition, nest_.lengths, WINNOW_INT64, call.executor());
    ScratchLayout layout;
    search_scratch_ = layout.add_bytes(search_->scratch_size());
    coordinates_ =
        layout.add_bytes(condition.shape[0], nest_.lengths.rank() * int64_t{sizeof(int64_t)});
    scratch_size_ = layout.size();
  }

  void execute(Call& call) override {
    const Tensor& condition = call.input(kCondition);
    check_excess(condition, nest_.lengths.count(), call.executor());
    std::byte* scratch = call.scratch(scratch_size_);
    const int64_t count =
        search_->count(condition.data, search_scratch_.in(scratch), call.executor());
    nest_.shape[axis_] = count;
    nest_.coordinate_stride = count;
    call.set_output(0, nest_.dtype, nest_.shape);
    std::byte* output = call.output(0);
    if (output == nullptr) return;
    search_->write(coordinates_.in(scratch), search_scratch_.in(scratch), call.executor());
    GatherScatterPlan(nest_, dense_strides(nest_.shape))
        .gather(call.input(kX).data, coordinates_.in(scratch), output, call.executor());
  }

 private:
  void describe_nest(const Tensor& x) {
    nest_ = {.dtype = x.dtype};
    const flatbuffers::Optional<int64_t> axis = attributes_.axis();
    axis_ = axis.has_value() ? checked_axis(*axis, x.rank()) : 0;
    if (axis.has_value() && x.rank() > 0) {
      nest_.add_coordinate(x.shape[axis_], x.strides[axis_]);
      nest_.add_plain_axes(x, 0, axis_);
      nest_.add_axis(WINNOW_UNKNOWN, 0, 1);
      nest_.add_plain_axes(x, axis_ + 1, x.rank());
    } else {
      // Strides may not allow flattening, so a position becomes a coordinate for each axis left.
      const Tensor merged = with_merged_axes(x);
      nest_.lengths = merged.shape;
      nest_.strides = merged.strides;
      nest_.add_axis(WINNOW_UNKNOWN, 0, 1);
    }
  }

  const schema::Compress& attributes_;
  int axis_ = 0;
  Indexing nest_;
  std::optional<NonZeroPlan> search_;
  ByteSlot search_scratch_;
  ByteSlot coordinates_;
  int64_t scratch_size_ = 0;
};

constexpr winnow_port kInputs[] = {{"x"}, {"condition", 0, type_bit(WINNOW_BOOL)}};
constexpr winnow_port kOutputs[] = {{"y"}};

}  // namespace

template <>
BuiltIn define<schema::Compress>() {
  return built_in<schema::Compress, Compress>(kInputs, kOutputs);
}

}  // namespace winnow::internal
