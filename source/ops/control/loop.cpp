// Loop, as in ONNX, except that what the body reads from outside is passed in as further inputs.
//
// The body takes the iteration's number, the condition, the carried tensors and those further ones.
// It gives the condition, the carried tensors, and then tensors that are stacked over all
// iterations.
#include "base/arithmetic.hpp"
#include "ops/control/control.hpp"

namespace winnow::internal {
namespace {

enum Input : size_t { kTripCount, kCondition, kFirstCarried };
constexpr size_t kFirstCarriedResult = 1;

class Loop final : public Execution {
 public:
  Loop(const schema::Loop& attributes, const Allocator& allocator)
      : attributes_(attributes), layers_(allocator) {}

  void resize(Call& call) override {
    const size_t passed = count_from(call, kFirstCarried);
    const int64_t carried = attributes_.carried();
    if (carried < 0 || carried > static_cast<int64_t>(passed)) {
      reject("carried = %" PRId64 " must lie in [0, %zu], the number of inputs x", carried, passed);
    }
    carried_ = static_cast<size_t>(carried);
    check_subgraph(call.subprogram(0), "body", kFirstCarried + passed,
                   kFirstCarriedResult + std::max(carried_, call.output_count()));
    layers_.resize(call.output_count());
    leave_outputs_open(call);
  }

  void execute(Call& call) override {
    Subprogram& body = call.subprogram(0);
    const int64_t trips = integer_parameter(call, kTripCount, INT64_MAX, "trip_count");
    goes_on_ = !call.has_input(kCondition) || is_true(call.input(kCondition), "condition");
    const std::span inputs = body.inputs();
    inputs[kTripCount] = dense_tensor(&iteration_, WINNOW_INT64, {});
    inputs[kCondition] = dense_tensor(&goes_on_, WINNOW_BOOL, {});
    for (size_t i = kFirstCarried; i < inputs.size(); ++i) inputs[i] = call.input(i);
    for (iteration_ = 0; iteration_ < trips && (goes_on_ || !call.has_input(kCondition));
         ++iteration_) {
      call.executor().check_cancelled();
      iterate(call, body);
    }
    for (size_t i = 0; i < call.output_count(); ++i) {
      if (!call.wants(i)) continue;
      give_output(call, i, i < carried_ ? inputs[kFirstCarried + i] : stack(body, i));
    }
  }

 private:
  void iterate(const Call& call, Subprogram& body) {
    const std::span results = body.run(static_cast<size_t>(iteration_ % 2));
    goes_on_ = is_true(results[0], "the body's first output");
    std::ranges::copy(results.subspan(kFirstCarriedResult, carried_),
                      body.inputs().begin() + kFirstCarried);
    for (size_t i = carried_; i < call.output_count(); ++i) {
      if (call.wants(i)) add_layer(body, i, results[kFirstCarriedResult + i]);
    }
  }

  void add_layer(Subprogram& body, size_t output, const Tensor& layer) {
    Tensor& first = layers_[output];
    if (iteration_ == 0) first = layer;
    if (layer.dtype != first.dtype || layer.shape != first.shape) {
      reject("output %zu stacks %s %s, but iteration %" PRId64 " gives %s %s", output,
             dtype_name(first.dtype), describe(first.shape).c_str(), iteration_,
             dtype_name(layer.dtype), describe(layer.shape).c_str());
    }
    const int64_t size = layer.byte_size();
    std::byte* stacked =
        body.collection(kFirstCarriedResult + output, checked_multiply(iteration_ + 1, size));
    std::copy_n(layer.data, size, stacked + iteration_ * size);
  }

  Tensor stack(Subprogram& body, size_t output) const {
    Tensor layer =
        iteration_ > 0 ? layers_[output] : absent_layer(body, kFirstCarriedResult + output);
    layer.shape.insert(0, iteration_);
    return dense_tensor(body.collection(kFirstCarriedResult + output, 0), layer.dtype, layer.shape);
  }

  // What an iteration would have given, with 0 for each dimension that only it could tell.
  static Tensor absent_layer(Subprogram& body, size_t result) {
    const winnow_tensor_info& declared = body.info().outputs[result];
    Tensor layer{.dtype = declared.dtype};
    if (declared.dtype != WINNOW_NONE && declared.rank != WINNOW_UNKNOWN) {
      layer.shape = Shape(std::span(declared.shape, static_cast<size_t>(declared.rank)));
    } else if (const Tensor& inferred = body.infer()[result]; inferred.dtype != WINNOW_NONE) {
      layer = inferred;
    }
    if (layer.dtype == WINNOW_NONE) {
      reject("there is no iteration, so the body must declare the type of its output '%s'",
             declared.name);
    }
    for (int axis = 0; axis < layer.rank(); ++axis) {
      layer.shape[axis] = std::max<int64_t>(layer.shape[axis], 0);
    }
    return layer;
  }

  const schema::Loop& attributes_;
  size_t carried_ = 0;
  Vector<Tensor> layers_;  // for each stacked output, the first iteration's type and shape
  int64_t iteration_ = 0;
  bool goes_on_ = true;
};

constexpr winnow_port kInputs[] = {{"trip_count", WINNOW_PORT_OPTIONAL, kIntegerTypes},
                                   {"condition", WINNOW_PORT_OPTIONAL, type_bit(WINNOW_BOOL)},
                                   kPassedOn};

}  // namespace

template <>
BuiltIn define<schema::Loop>() {
  return built_in<schema::Loop, Loop>(kInputs, kControlOutputs, kControlTraits);
}

}  // namespace winnow::internal
