// UnravelIndex: flat row-major indices to coordinates.
#include "kernels/coordinates/unravel.hpp"
#include "ops/arguments.hpp"

namespace winnow::internal {
namespace {

[[noreturn]] void reject_index(const Tensor& indices, int64_t position, const Shape& dims) {
  const std::byte* element = indices.element(position);
  Message value;
  if (indices.dtype == WINNOW_UINT64) {
    value.add("%" PRIu64, load<uint64_t>(element));
  } else {
    value.add("%" PRId64, load_integer(indices.dtype, element));
  }
  reject("index %s at position %" PRId64
         " of indices is out of range for dims = %s; it must lie "
         "in [0, %" PRId64 ")",
         value.c_str(), position, describe(dims).c_str(), dims.count());
}

class UnravelIndex final : public Execution {
 public:
  explicit UnravelIndex(const schema::UnravelIndex& attributes) : attributes_(attributes) {}

  void resize(Call& call) override {
    const Tensor& indices = call.input(0);
    dims_ = checked_dims(list_parameter(call, 1, attributes_.dims(), "dims"));
    Shape shape = indices.shape;
    shape.insert(0, dims_.rank());
    call.set_output(0, indices.dtype, shape);
    // Without an output only the range check is left, which is all that no dimensions ask for.
    plan_ = UnravelPlan(indices, call.wants(0) ? dims_ : Shape(), dims_.count(), call.executor());
  }

  void execute(Call& call) override {
    const Tensor& indices = call.input(0);
    const int64_t scratch_size = plan_.scratch_size();
    const std::optional bad =
        unravel(plan_, indices.data, call.output(0),
                scratch_size > 0 ? call.scratch(scratch_size) : nullptr, call.executor());
    if (bad) reject_index(indices, *bad, dims_);
  }

 private:
  const schema::UnravelIndex& attributes_;
  Shape dims_;
  UnravelPlan plan_;
};

constexpr winnow_port kInputs[] = {
    {"indices", 0, kIntegerTypes},
    {"dims", WINNOW_PORT_OPTIONAL | WINNOW_PORT_SETS_SHAPE, kIntegerTypes}};
constexpr winnow_port kOutputs[] = {{"coordinates"}};

}  // namespace

template <>
BuiltIn define<schema::UnravelIndex>() {
  return built_in<schema::UnravelIndex, UnravelIndex>(kInputs, kOutputs, {.checks_values = true});
}

}  // namespace winnow::internal
