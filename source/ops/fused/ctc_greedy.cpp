// CtcGreedy: the best class of each frame, without repeats and blanks.
#include "kernels/arg_max/arg_max_plan.hpp"
#include "kernels/layout/scratch_layout.hpp"
#include "ops/arguments.hpp"
#include "parallel/polling.hpp"

namespace winnow::internal {
namespace {

enum Input : size_t { kLogits, kLengths };
enum Output : size_t { kTokens, kFrames, kCounts };

// Writes the first frame of each repetition of a class other than `blank`, and returns their
// number.
int64_t collapse(const int64_t* classes, int64_t length, int64_t blank, int64_t* frames,
                 const Executor& executor) {
  int64_t count = 0;
  int64_t previous = blank;
  for (const auto [first, stop] : Stretches(length, executor)) {
    for (int64_t frame = first; frame < stop; previous = classes[frame++]) {
      frames[count] = frame;
      count += (classes[frame] != previous) & (classes[frame] != blank);
    }
  }
  return count;
}

class CtcGreedy final : public Execution {
 public:
  explicit CtcGreedy(const schema::CtcGreedy& attributes) : attributes_(attributes) {}

  void resize(Call& call) override {
    const Tensor& logits = call.input(kLogits);
    if (logits.rank() != 3) {
      reject("logits must be [batch, frames, classes], but has the shape %s",
             describe(logits.shape).c_str());
    }
    const int64_t classes = nonempty_axis_length(logits, 2);
    blank_ = attributes_.blank() + (attributes_.blank() < 0 ? classes : 0);
    if (blank_ < 0 || blank_ >= classes) {
      reject("blank = %" PRId64 " is not one of the %" PRId64 " classes", attributes_.blank(),
             classes);
    }
    const Tensor& lengths = call.input(kLengths);
    if (call.has_input(kLengths) && (lengths.rank() > 1 || lengths.count() != logits.shape[0])) {
      reject("lengths must have the shape [%" PRId64 "], but has %s", logits.shape[0],
             describe(lengths.shape).c_str());
    }
    call.set_output(kTokens, WINNOW_INT64, {logits.shape[0], logits.shape[1]});
    call.set_output(kFrames, WINNOW_INT64, {logits.shape[0], logits.shape[1]});
    call.set_output(kCounts, WINNOW_INT64, {logits.shape[0]});

    ScratchLayout layout;
    classes_ = layout.add<int64_t>(logits.shape[0] * logits.shape[1]);
    frames_ = layout.add<int64_t>(logits.shape[1]);
    plan_.reset();
    if (logits.count() > 0) {
      plan_.emplace(logits, 2, Order(logits.dtype, Prefer::largest, Nans::win), false, WINNOW_INT64,
                    call.executor());
      search_ = layout.add_bytes(plan_->scratch_size());
    }
    scratch_size_ = layout.size();
  }

  void execute(Call& call) override {
    const Tensor& logits = call.input(kLogits);
    const int64_t frame_count = logits.shape[1];
    std::byte* tokens_out = call.output(kTokens);
    std::byte* frames_out = call.output(kFrames);
    std::byte* counts_out = call.output(kCounts);
    std::byte* scratch = call.scratch(scratch_size_);
    if (plan_)
      plan_->run(logits.data, {classes_.bytes_in(scratch), nullptr}, search_.in(scratch),
                 call.executor());

    int64_t* frames = frames_.in(scratch);
    Progress progress(call.executor());
    for (int64_t item = 0; item < logits.shape[0]; ++item) {
      progress.advance(1 + frame_count);
      const int64_t first = item * frame_count;
      const int64_t* classes = classes_.in(scratch) + first;
      const int64_t count =
          collapse(classes, checked_length(call, item), blank_, frames, call.executor());
      for (const auto [begin, end] : Stretches(frame_count, call.executor())) {
        for (int64_t i = begin; i < end; ++i) {
          if (tokens_out != nullptr)
            store(i < count ? classes[frames[i]] : -1, tokens_out, first + i);
          if (frames_out != nullptr) store(i < count ? frames[i] : -1, frames_out, first + i);
        }
      }
      if (counts_out != nullptr) store(count, counts_out, item);
    }
  }

 private:
  static int64_t checked_length(const Call& call, int64_t item) {
    const int64_t frames = call.input(kLogits).shape[1];
    if (!call.has_input(kLengths)) return frames;
    const Tensor& lengths = call.input(kLengths);
    const int64_t length = load_integer(lengths.dtype, lengths.element(item));
    if (length < 0 || length > frames) {
      reject("lengths has %s at position %" PRId64 ", but it must lie in [0, %" PRId64 "]",
             describe_integer(lengths.dtype, lengths.element(item)).c_str(), item, frames);
    }
    return length;
  }

  const schema::CtcGreedy& attributes_;
  int64_t blank_ = 0;
  std::optional<ArgMaxPlan> plan_;
  ScratchSlot<int64_t> classes_;  // the best of each frame
  ScratchSlot<int64_t> frames_;
  ByteSlot search_;
  int64_t scratch_size_ = 0;
};

constexpr winnow_port kInputs[] = {{"logits"}, {"lengths", WINNOW_PORT_OPTIONAL, kIntegerTypes}};
constexpr winnow_port kOutputs[] = {{"tokens"}, {"frames"}, {"counts"}};

}  // namespace

template <>
BuiltIn define<schema::CtcGreedy>() {
  return built_in<schema::CtcGreedy, CtcGreedy>(kInputs, kOutputs);
}

}  // namespace winnow::internal
