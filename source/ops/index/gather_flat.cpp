// GatherFlat: a Gather along several axes at once, which need not be neighbours or in order.
#include "kernels/gather/gather_scatter_plan.hpp"
#include "kernels/layout/scratch_layout.hpp"
#include "kernels/layout/strided_copy.hpp"
#include "ops/arguments.hpp"
#include "parallel/polling.hpp"

namespace winnow::internal {
namespace {

enum Input : size_t { kData, kIndices };

class GatherFlat final : public Execution {
 public:
  explicit GatherFlat(const schema::GatherFlat& attributes) : attributes_(attributes) {}

  void resize(Call& call) override {
    const Tensor& data = call.input(kData);
    const Tensor& indices = call.input(kIndices);
    const Shape axes = IntegerList(attributes_.axes(), "axes").as_axes(data.rank());
    if (axes.rank() == 0) reject("axes must name at least one axis");
    if (indices.rank() != 1) {
      reject("indices must be a list, but has the shape %s", describe(indices.shape).c_str());
    }
    Shape shape = data.shape;
    selected_ = {nullptr, data.dtype};
    for (const int64_t given : axes) {
      const auto axis = static_cast<int>(given);
      shape[axis] = given == axes[0] ? indices.count() : 1;
      selected_.shape.append(data.shape[axis]);
      selected_.strides.append(data.strides[axis]);
    }
    selected_ = with_merged_axes(selected_);
    const bool is_empty = checked_byte_size(data.dtype, shape) == 0;
    call.set_output(0, data.dtype, shape);
    plan_.reset();
    if (!is_empty) plan(data, indices, shape, static_cast<int>(axes[0]));
  }

  void execute(Call& call) override {
    const Tensor& indices = call.input(kIndices);
    const bool takes_all = check_indices(indices, call.executor());
    if (!plan_) return;
    std::byte* output = call.output(0);
    if (takes_all && selected_.rank() == 1) {
      whole_.data = call.input(kData).data;
      return copy_dense(whole_, output, call.executor());
    }
    const std::byte* coordinates = selected_.rank() == 1 ? indices.data : unravel(indices, call);
    plan_->gather(call.input(kData).data, coordinates, output, call.executor());
  }

 private:
  void plan(const Tensor& data, const Tensor& indices, const Shape& shape, int first_axis) {
    Indexing nest{.dtype = data.dtype};
    nest.lengths = selected_.shape;
    nest.strides = selected_.strides;
    nest.coordinate_stride = indices.count();
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (axis == first_axis) {
        nest.add_axis(shape[axis], 0, selected_.rank() == 1 ? indices.strides[0] : 1);
      } else {
        nest.add_axis(shape[axis], shape[axis] > 1 ? data.strides[axis] : 0, 0);
      }
    }
    plan_.emplace(nest, dense_strides(shape));
    whole_ = {nullptr, data.dtype, shape, nest.indexed_strides};
    whole_.strides[first_axis] = selected_.strides[0];
  }

  // Returns whether they are all the indices that there are, in order, as when every candidate
  // passes.
  bool check_indices(const Tensor& indices, const Executor& executor) const {
    const int64_t length = selected_.count();
    bool counts_up = indices.count() == length;
    for (const auto [begin, end] : Stretches(indices.count(), executor)) {
      for (int64_t i = begin; i < end; ++i) {
        const auto index = load<int64_t>(indices.data, i * indices.strides[0]);
        if (index < 0 || index >= length) {
          reject("indices[%" PRId64 "] = %" PRId64 " must lie in [0, %" PRId64 ")", i, index,
                 length);
        }
        counts_up &= index == i;
      }
    }
    return counts_up;
  }

  // One row of coordinates for each axis that the strides keep apart.
  const std::byte* unravel(const Tensor& indices, Call& call) const {
    const int64_t count = indices.count();
    std::byte* coordinates =
        call.scratch(checked_multiply(count, selected_.rank() * int64_t{sizeof(int64_t)}));
    for (const auto [begin, end] : Stretches(count, call.executor())) {
      for (int64_t i = begin; i < end; ++i) {
        auto rest = load<int64_t>(indices.data, i * indices.strides[0]);
        for (int axis = selected_.rank() - 1; axis >= 0; --axis) {
          store(next_digit(rest, selected_.shape[axis]), coordinates, axis * count + i);
        }
      }
    }
    return coordinates;
  }

  const schema::GatherFlat& attributes_;
  Tensor selected_;  // the axes that the indices point into
  Tensor whole_;     // the result as a view, if the indices take everything
  std::optional<GatherScatterPlan> plan_;
};

constexpr winnow_port kInputs[] = {{"data"}, {"indices", 0, type_bit(WINNOW_INT64)}};
constexpr winnow_port kOutputs[] = {{"y"}};

}  // namespace

template <>
BuiltIn define<schema::GatherFlat>() {
  return built_in<schema::GatherFlat, GatherFlat>(kInputs, kOutputs, {.checks_values = true});
}

}  // namespace winnow::internal
