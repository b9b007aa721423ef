// Detect: each candidate's best class, a threshold, and non-maximum suppression.
#include "kernels/detection/detect_plan.hpp"

#include <cfloat>

#include "ops/arguments.hpp"
#include "parallel/polling.hpp"

namespace winnow::internal {
namespace {

enum Input : size_t { kHead, kScoreThreshold, kIouThreshold };
enum Output : size_t { kBoxes, kScores, kClasses, kIndices, kCounts };

std::byte* filled_output(Call& call, Output output, int64_t size, int byte) {
  std::byte* memory = call.output(output);
  for (const auto [begin, end] : Stretches(memory != nullptr ? size : 0, call.executor())) {
    std::memset(memory + begin, byte, static_cast<size_t>(end - begin));
  }
  return memory;
}

class Detect final : public Execution {
 public:
  explicit Detect(const schema::Detect& attributes) : attributes_(attributes) {}

  void resize(Call& call) override {
    const Tensor& head = call.input(kHead);
    if (head.rank() != 3 || head.shape[1] < 5) {
      reject("head must be [images, 4 + classes, candidates], but has the shape %s",
             describe(head.shape).c_str());
    }
    checked_index_type(schema::IndexType::int32, head.shape[1]);
    check_quantization(head.dtype);
    const int64_t most = attributes_.max_detections();
    if (most < 0) reject("max_detections = %" PRId64 " is negative", most);
    const int64_t images = head.shape[0];
    checked_byte_size(WINNOW_FLOAT32, {images, most, 4});
    call.set_output(kBoxes, WINNOW_FLOAT32, {images, most, 4});
    call.set_output(kScores, WINNOW_FLOAT32, {images, most});
    call.set_output(kClasses, WINNOW_INT64, {images, most});
    call.set_output(kIndices, WINNOW_INT64, {images, most});
    call.set_output(kCounts, WINNOW_INT64, {images});
    plan_.reset();
    if (head.count() > 0 && most > 0) plan_.emplace(head, most, call.executor());
  }

  void execute(Call& call) override {
    const DetectSettings settings{
        static_cast<float>(*real_parameter(call, kScoreThreshold, attributes_.score_threshold(),
                                           "score_threshold")),
        static_cast<float>(
            fraction_parameter(call, kIouThreshold, attributes_.iou_threshold(), "iou_threshold")),
        attributes_.class_agnostic(), static_cast<float>(attributes_.scale()),
        static_cast<int32_t>(attributes_.zero_point())};
    const int64_t images = call.input(kHead).shape[0];
    const int64_t capacity = images * attributes_.max_detections();
    const Detections outputs{filled_output(call, kBoxes, 16 * capacity, 0),
                             filled_output(call, kScores, 4 * capacity, 0),
                             filled_output(call, kClasses, 8 * capacity, -1),
                             filled_output(call, kIndices, 8 * capacity, -1),
                             filled_output(call, kCounts, 8 * images, 0)};
    if (!plan_) return;
    plan_->run(call.input(kHead).data, settings, outputs, call.scratch(plan_->scratch_size()),
               call.executor());
  }

 private:
  void check_quantization(DType dtype) const {
    const double scale = attributes_.scale();
    const int64_t zero_point = attributes_.zero_point();
    if (is_float(dtype) && (scale != 1 || zero_point != 0)) {
      reject("scale = %s and zero_point = %" PRId64 " are for integers, but head is %s",
             describe(scale).c_str(), zero_point, dtype_name(dtype));
    }
    // Within these, decoding keeps raw scores distinct and in their order.
    if (!(scale >= FLT_MIN && scale <= 0x1p100))
      reject("scale = %s must be positive, and lie in [2^-126, 2^100]", describe(scale).c_str());
    if (!is_float(dtype) && !holds_integer(dtype, zero_point)) {
      reject("zero_point = %" PRId64 " is not a value of %s, the type of head", zero_point,
             dtype_name(dtype));
    }
  }

  const schema::Detect& attributes_;
  std::optional<DetectPlan> plan_;
};

constexpr winnow_port kInputs[] = {{"head", 0, kCompactTypes},
                                   {"score_threshold", WINNOW_PORT_OPTIONAL, kNumericTypes},
                                   {"iou_threshold", WINNOW_PORT_OPTIONAL, kNumericTypes}};
constexpr winnow_port kOutputs[] = {{"boxes"}, {"scores"}, {"classes"}, {"indices"}, {"counts"}};

}  // namespace

template <>
BuiltIn define<schema::Detect>() {
  return built_in<schema::Detect, Detect>(kInputs, kOutputs, {.checks_values = true});
}

}  // namespace winnow::internal
