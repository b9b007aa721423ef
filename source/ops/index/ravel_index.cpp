// RavelIndex: coordinates to flat row-major indices.
#include <optional>

#include "ops/index/index_arguments.hpp"

namespace winnow::internal {
namespace {

IndexUse use_of(const Tensor& coordinates, const Shape& dims) {
  if (coordinates.rank() == 0 || coordinates.shape[0] != dims.rank()) {
    reject("coordinates has the shape %s, but dims = %s calls for a first axis of length %d",
           describe(coordinates.shape).c_str(), describe(dims).c_str(), dims.rank());
  }
  IndexUse use{.coordinate_axis = 0, .name = "coordinates"};
  Indexing& nest = use.nest;
  nest.dtype = WINNOW_INT64;
  nest.index_type = coordinates.dtype;
  nest.lengths = dims;
  nest.strides = dense_strides(dims);
  nest.coordinate_stride = coordinates.strides[0];
  nest.wraps = false;
  nest.counts_elements = true;
  for (int axis = 1; axis < coordinates.rank(); ++axis) {
    nest.add_axis(coordinates.shape[axis], 0, coordinates.strides[axis]);
  }
  return use;
}

class RavelIndex final : public Execution {
 public:
  explicit RavelIndex(const schema::RavelIndex& attributes) : attributes_(attributes) {}

  void resize(Call& call) override {
    use_ = use_of(call.input(0), checked_dims(list_parameter(call, 1, attributes_.dims(), "dims")));
    const Shape& shape = use_.nest.shape;
    call.set_output(0, WINNOW_INT64, shape);
    plan_.reset();
    if (shape.count() > 0 && call.wants(0)) plan_.emplace(use_.nest, dense_strides(shape));
  }

  void execute(Call& call) override {
    const Tensor& coordinates = call.input(0);
    if (!plan_ || !plan_->write_offsets(coordinates.data, call.output(0), call.executor())) {
      use_.check(coordinates, call.executor());
    }
  }

 private:
  const schema::RavelIndex& attributes_;
  IndexUse use_;
  std::optional<GatherScatterPlan> plan_;
};

constexpr winnow_port kInputs[] = {
    {"coordinates", 0, kIntegerTypes},
    {"dims", WINNOW_PORT_OPTIONAL | WINNOW_PORT_SETS_SHAPE, kIntegerTypes}};
constexpr winnow_port kOutputs[] = {{"indices"}};

}  // namespace

template <>
BuiltIn define<schema::RavelIndex>() {
  return built_in<schema::RavelIndex, RavelIndex>(kInputs, kOutputs, {.checks_values = true});
}

}  // namespace winnow::internal
