// CtcBeamSearch: the likeliest transcripts of a CTC model's frames.
#include "kernels/ctc/beam_search_plan.hpp"
#include "ops/fused/ctc_arguments.hpp"
#include "ops/fused/padded_output.hpp"
#include "parallel/polling.hpp"

namespace winnow::internal {
namespace {

using enum ctc::Input;

enum Output : size_t { kTokens, kCounts, kScores };

constexpr int64_t kWidestBeam = 1 << 12;

class CtcBeamSearch final : public Execution {
 public:
  explicit CtcBeamSearch(const schema::CtcBeamSearch& attributes) : attributes_(attributes) {}

  void resize(Call& call) override {
    const Tensor& logits = call.input(kLogits);
    const BeamSettings settings{ctc::checked_blank(call, attributes_.blank()), holds_logits(),
                                attributes_.beam_width(), attributes_.n_best()};
    check_quantization("logits", logits.dtype, attributes_.scale(), attributes_.zero_point());
    check_sizes(settings, logits.shape[1]);
    const Shape tokens{logits.shape[0], settings.n_best, logits.shape[1]};
    checked_byte_size(WINNOW_INT64, tokens);
    call.set_output(kTokens, WINNOW_INT64, tokens);
    call.set_output(kCounts, WINNOW_INT64, {logits.shape[0], settings.n_best});
    call.set_output(kScores, WINNOW_FLOAT32, {logits.shape[0], settings.n_best});
    plan_.reset();
    if (logits.shape[0] == 0) return;
    plan_.emplace(logits, LogitReader(logits.dtype, attributes_.scale(), attributes_.zero_point()),
                  settings, call.executor());
  }

  void execute(Call& call) override {
    if (!plan_) return;
    const Tensor& logits = call.input(kLogits);
    const int64_t frames = logits.shape[1];
    // A batch without frames takes no memory and may be vast, so nothing walks it without need.
    Progress progress(call.executor());
    for (int64_t item = 0; call.has_input(kLengths) && item < logits.shape[0]; ++item) {
      progress.advance();
      ctc::checked_length(call, item);
    }
    if (frames == 0 && !call.wants(kCounts) && !call.wants(kScores)) return;
    const int64_t results = logits.shape[0] * attributes_.n_best();
    const BeamSearchPlan::Outputs outputs{
        padded_output(call, kTokens, results * frames, int64_t{-1}),
        padded_output(call, kCounts, results, int64_t{0}),
        padded_output(call, kScores, results, -HUGE_VALF)};
    const std::optional bad = plan_->run(logits, call.input(kLengths), outputs,
                                         call.scratch(plan_->scratch_size()), call.executor());
    if (!bad) return;
    reject("frame %" PRId64 " of item %" PRId64 " has a NaN, or %s", *bad % frames, *bad / frames,
           holds_logits() ? "nothing but -inf"
                          : "a best probability outside (0, 1.1]; set holds = logits, or scale");
  }

 private:
  bool holds_logits() const { return attributes_.holds() == schema::ScoreKind::logits; }

  static void check_sizes(const BeamSettings& settings, int64_t frames) {
    if (settings.width < 1) reject("beam_width = %" PRId64 " must be at least 1", settings.width);
    if (settings.n_best < 1 || settings.n_best > settings.width) {
      reject("n_best = %" PRId64 " must lie between 1 and beam_width = %" PRId64, settings.n_best,
             settings.width);
    }
    if (settings.width > kWidestBeam || frames >= INT32_MAX / settings.width) {
      fail(WINNOW_LIMIT_EXCEEDED,
           "beam_width = %" PRId64 " over %" PRId64 " frames exceeds the limits: %" PRId64
           " prefixes, and 2^31 over all frames",
           settings.width, frames, kWidestBeam);
    }
  }

  const schema::CtcBeamSearch& attributes_;
  std::optional<BeamSearchPlan> plan_;
};

constexpr winnow_port kInputs[] = {{"logits", 0, kFloatTypes | kCompactTypes},
                                   {"lengths", WINNOW_PORT_OPTIONAL, kIntegerTypes}};
constexpr winnow_port kOutputs[] = {{"tokens"}, {"counts"}, {"scores"}};

}  // namespace

template <>
BuiltIn define<schema::CtcBeamSearch>() {
  return built_in<schema::CtcBeamSearch, CtcBeamSearch>(kInputs, kOutputs, {.checks_values = true});
}

}  // namespace winnow::internal
