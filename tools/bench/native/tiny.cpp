// Times a warm call of each core operator on a tiny tensor, beside the loop that a caller would
// otherwise write. Prints a line for each, with tabs between: what was called, the seconds of a
// call, the seconds of the loop, and the allocations made by all the warm calls. With --avx2,
// Winnow uses nothing wider.
#include <hwy/targets.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <exception>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>
#include <winnow/winnow.hpp>

#include "allocation_count.hpp"
#include "timing.hpp"

namespace winnow::bench {
namespace {

// Not constant, so that the loops are compiled for any data and any size, as Winnow is.
struct Operands {
  std::vector<float> scores{0.3F, 1.5F, -0.7F, 0.9F, 2.5F, 0.1F, -1.2F, 1.1F,
                            0.6F, 3.1F, -2.4F, 0.8F, 1.9F, 0.2F, -0.4F, 2.2F};
  std::vector<std::int64_t> labels{3, 1, 7, 3, 0, 7, 3, 5};
  std::vector<std::int64_t> dimensions{2, 4};
  std::size_t k = 3;
  std::size_t depth = 8;
};

using Indices = std::array<std::int64_t, 64>;
using Reals = std::array<float, 64>;

template <typename Better>
void best_loop(const Operands& operands, Indices& result) {
  const std::vector<float>& scores = operands.scores;
  std::size_t best = 0;
  for (std::size_t i = 1; i < scores.size(); ++i) {
    if (Better{}(scores[i], scores[best])) best = i;
  }
  result[0] = static_cast<std::int64_t>(best);
}

void top_k_loop(const Operands& operands, Indices& result) {
  const std::vector<float>& scores = operands.scores;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    std::size_t place = std::min(i, operands.k);
    for (; place > 0 && scores[i] > scores[result[place - 1]]; --place) {
      if (place < operands.k) result[place] = result[place - 1];
    }
    if (place < operands.k) result[place] = static_cast<std::int64_t>(i);
  }
}

void mode_loop(const Operands& operands, Indices& result) {
  std::ptrdiff_t most = 0;
  for (const std::int64_t label : operands.labels) {
    const auto count = std::count(operands.labels.begin(), operands.labels.end(), label);
    if (count > most || (count == most && label < result[0])) {
      most = count;
      result[0] = label;
    }
  }
}

void one_hot_loop(const Operands& operands, Reals& result) {
  std::fill_n(result.begin(), operands.labels.size() * operands.depth, 0.0F);
  for (std::size_t i = 0; i < operands.labels.size(); ++i) {
    result[i * operands.depth + operands.labels[i]] = 1.0F;
  }
}

void unravel_loop(const Operands& operands, Indices& result) {
  const std::size_t count = operands.labels.size();
  for (std::size_t i = 0; i < count; ++i) {
    std::int64_t rest = operands.labels[i];
    for (std::size_t axis = operands.dimensions.size() - 1; axis > 0; --axis) {
      result[axis * count + i] = rest % operands.dimensions[axis];
      rest /= operands.dimensions[axis];
    }
    result[i] = rest;
  }
}

constexpr std::size_t kRounds = 101;
constexpr std::size_t kCallsInRound = 2000;

double median_call(std::array<double, kRounds>& rounds) {
  std::sort(rounds.begin(), rounds.end());
  return rounds[kRounds / 2] / kCallsInRound;
}

template <typename Result>
void compare(const char* title, const Session& session, const Tensor& tensor,
             const Operands& operands, void (*loop)(const Operands&, Result&)) {
  Result ours{};
  Result theirs{};
  const winnow_tensor input = tensor.get();
  winnow_output output{ours.data(), sizeof ours, {}};
  const auto call = [&] {
    checked(winnow_session_run, session.get(), &input, 1, &output, 1, nullptr);
  };
  const auto call_loop = [&] {
    escape(&operands);
    loop(operands, theirs);
    escape(&theirs);
  };
  call();
  call_loop();
  if (ours != theirs) throw std::runtime_error(std::string(title) + " differs from the loop");

  const std::size_t allocations_before = allocation_count();
  std::array<double, kRounds> call_rounds{};
  std::array<double, kRounds> loop_rounds{};
  for (std::size_t round = 0; round < kRounds; ++round) {
    call_rounds[round] = seconds_for(kCallsInRound, call);
    loop_rounds[round] = seconds_for(kCallsInRound, call_loop);
  }
  const std::size_t allocations = allocation_count() - allocations_before;
  std::printf("%s\t%g\t%g\t%zu\n", title, median_call(call_rounds), median_call(loop_rounds),
              allocations);
}

void compare_all() {
  const std::size_t allocations_before = allocation_count();
  const Context context(1);
  if (allocation_count() == allocations_before) {
    throw std::runtime_error("the library's allocations are not being counted");
  }
  const Operands operands;
  const Tensor scores(operands.scores.data(), {static_cast<std::int64_t>(operands.scores.size())});
  const Tensor labels(operands.labels.data(), {static_cast<std::int64_t>(operands.labels.size())});
  compare("ArgMax of 16 floats", Session::for_op(context, "ArgMax", {}, {"indices"}), scores,
          operands, best_loop<std::greater<>>);
  compare("ArgMin of 16 floats", Session::for_op(context, "ArgMin", {}, {"indices"}), scores,
          operands, best_loop<std::less<>>);
  compare("TopK, 3 of 16 floats",
          Session::for_op(context, "TopK", {{"k", operands.k}}, {"indices"}), scores, operands,
          top_k_loop);
  compare("Mode of 8 labels", Session::for_op(context, "Mode", {}, {"values"}), labels, operands,
          mode_loop);
  compare("OneHot of 8 labels, depth 8",
          Session::for_op(context, "OneHot", {{"depth", operands.depth}}), labels, operands,
          one_hot_loop);
  compare("UnravelIndex of 8 indices",
          Session::for_op(context, "UnravelIndex", {{"dims", operands.dimensions}}), labels,
          operands, unravel_loop);
}

}  // namespace
}  // namespace winnow::bench

int main(int argc, char** argv) {
  // Highway gives the better targets the lower bits.
  if (argc > 1 && std::strcmp(argv[1], "--avx2") == 0) hwy::DisableTargets(HWY_AVX2 - 1);
  try {
    winnow::bench::compare_all();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
