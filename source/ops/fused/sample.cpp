// Sample: filters a language model's logits, and draws a token.
#include "kernels/sampling/sample_plan.hpp"

#include <cmath>

#include "ops/arguments.hpp"
#include "parallel/polling.hpp"

namespace winnow::internal {
namespace {

enum Input : size_t { kLogits, kUniform, kTemperature, kTopK, kTopP, kMinP };
enum Output : size_t { kTokens, kProbabilities };

void check_uniform(const Tensor& uniform, const Executor& executor) {
  Progress progress(executor);
  for (int64_t i = 0, count = uniform.count(); i < count; ++i) {
    progress.advance();
    const double value = load_real(uniform.dtype, uniform.element(i));
    if (!(value >= 0 && value < 1)) {
      reject("uniform = %s at position %" PRId64 " must lie in [0, 1)", describe(value).c_str(), i);
    }
  }
}

class Sample final : public Execution {
 public:
  explicit Sample(const schema::Sample& attributes) : attributes_(attributes) {}

  void resize(Call& call) override {
    const Tensor& logits = call.input(kLogits);
    const Tensor& uniform = call.input(kUniform);
    const int axis = checked_axis(-1, logits.rank());
    length_ = nonempty_axis_length(logits, axis);
    const Shape shape = reduced_shape(logits, axis, false);
    if (uniform.shape != shape && (uniform.count() != 1 || shape.count() != 1)) {
      reject("uniform must have the shape %s, one value for each row of logits, but has %s",
             describe(shape).c_str(), describe(uniform.shape).c_str());
    }
    call.set_output(kTokens, WINNOW_INT64, shape);
    call.set_output(kProbabilities, WINNOW_FLOAT32, shape);
    if (logits.count() > 0 && length_ > UINT32_MAX) {
      fail(WINNOW_LIMIT_EXCEEDED, "%" PRId64 " logits exceed the limit of 2^32 - 1 a row", length_);
    }
    plan_.reset();
  }

  void execute(Call& call) override {
    const SampleSettings settings = checked_settings(call);
    check_uniform(call.input(kUniform), call.executor());
    if (call.input(kLogits).count() == 0) return;
    const int64_t candidates = SamplePlan::candidate_count(settings, length_);
    if (!plan_ || plan_->candidates() != candidates) {
      plan_.emplace(call.input(kLogits), candidates, call.executor());
    }
    const SamplePlan::Outputs outputs{call.output(kTokens), call.output(kProbabilities)};
    const std::optional bad_row =
        plan_->run(call.input(kLogits).data, call.input(kUniform), settings, outputs,
                   call.scratch(plan_->scratch_size()), call.executor());
    if (bad_row) reject("row %" PRId64 " of logits has a NaN, or nothing but -inf", *bad_row);
  }

 private:
  SampleSettings checked_settings(const Call& call) const {
    const double temperature =
        *real_parameter(call, kTemperature, attributes_.temperature(), "temperature");
    if (temperature < 0 || std::isinf(temperature)) {
      reject("temperature = %g must be finite and not negative", temperature);
    }
    const int64_t top_k = integer_parameter(call, kTopK, attributes_.top_k(), "top_k");
    if (top_k < 0) reject("top_k = %" PRId64 " is negative", top_k);
    return {temperature, top_k, fraction_parameter(call, kTopP, attributes_.top_p(), "top_p"),
            fraction_parameter(call, kMinP, attributes_.min_p(), "min_p"),
            attributes_.temperature_last()};
  }

  const schema::Sample& attributes_;
  int64_t length_ = 0;  // of a row
  std::optional<SamplePlan> plan_;
};

constexpr winnow_port kInputs[] = {{"logits", 0, kFloatTypes},
                                   {"uniform", 0, kFloatTypes},
                                   {"temperature", WINNOW_PORT_OPTIONAL, kNumericTypes},
                                   {"top_k", WINNOW_PORT_OPTIONAL, kIntegerTypes},
                                   {"top_p", WINNOW_PORT_OPTIONAL, kNumericTypes},
                                   {"min_p", WINNOW_PORT_OPTIONAL, kNumericTypes}};
constexpr winnow_port kOutputs[] = {{"tokens"}, {"probabilities"}};

}  // namespace

template <>
BuiltIn define<schema::Sample>() {
  return built_in<schema::Sample, Sample>(kInputs, kOutputs, {.checks_values = true});
}

}  // namespace winnow::internal
