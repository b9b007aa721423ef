#include "kernels/sampling/sample_plan.hpp"

#include <atomic>
#include <bit>
#include <cfloat>
#include <cmath>

#include "kernels/layout/cost_model.hpp"
#include "parallel/polling.hpp"

namespace winnow::internal {
namespace {

// Neither 0 nor infinite, whose product with a logit's distance from the best could be NaN.
float scale_for(double temperature) {
  return static_cast<float>(std::clamp<double>(1 / temperature, FLT_MIN, FLT_MAX));
}

bool can_be_best(double logit) { return logit > -HUGE_VAL; }

}  // namespace

int64_t SamplePlan::candidate_count(const SampleSettings& settings, int64_t length) {
  if (settings.temperature == 0) return 0;
  return settings.top_k > 0 ? std::min(settings.top_k, length) : length;
}

SamplePlan::SamplePlan(const Tensor& logits, int64_t candidates, const Executor& executor)
    : dtype_(logits.dtype),
      order_(Order::sorting(dtype_, Prefer::largest)),
      real_order_(Order::sorting(WINNOW_FLOAT32, Prefer::largest)),
      search_(order_),
      real_search_(real_order_),
      to_reals_(dtype_ == WINNOW_FLOAT32 ? nullptr : conversion_kernel(dtype_, WINNOW_FLOAT32)),
      bitmasker_(sizeof(float)),
      lines_(logits, std::max(logits.rank() - 1, 0), 1),
      workers_(executor.workers_for(cost::sample(logits.count()))),
      candidates_(candidates),
      cumulative_search_(candidates, layout_) {
  const int64_t length = lines_.length();
  lines_.set_row_width(workers_);
  workers_ = static_cast<int>(std::min<int64_t>(workers_, lines_.batch_count()));
  tile_ = layout_.add_bytes(lines_.row_tile_size(length));
  if (candidates > 0 && candidates < length) {
    selection_.emplace(order_, length, candidates, candidates);
    selection_scratch_ = layout_.add_bytes(selection_->scratch_size());
  }
  logits_ = layout_.add<float>(candidates);
  weights_ = layout_.add<float>(candidates);
  indices_ = layout_.add<int64_t>(candidates);
  words_ = layout_.add<uint64_t>(Bitmasker::word_count(candidates));
  positions_ = layout_.add<uint32_t>(candidates + Bitmasker::kListSlack);
}

std::optional<int64_t> SamplePlan::run(const std::byte* logits, const Tensor& uniform,
                                       const SampleSettings& settings, const Outputs& outputs,
                                       std::byte* scratch, const Executor& executor) const {
  std::atomic<int64_t> first_bad{INT64_MAX};
  const auto sample_row = [&](const std::byte* row, int64_t number, std::byte* own) {
    const std::optional<Draw> drawn =
        settings.temperature == 0
            ? greedy(row, executor)
            : draw(selection_ ? best_of_row(row, own, executor) : whole_row(row, own, executor),
                   load_real(uniform.dtype, uniform.element(number)), settings, own, executor);
    if (!drawn) {
      int64_t known = first_bad.load();
      while (number < known && !first_bad.compare_exchange_weak(known, number)) continue;
      return;
    }
    if (outputs.tokens != nullptr) store(drawn->token, outputs.tokens, number);
    if (outputs.probabilities != nullptr) store(drawn->probability, outputs.probabilities, number);
  };
  executor.for_ranges(lines_.batch_count(), workers_, [&](int64_t begin, int64_t end, int worker) {
    std::byte* own = scratch + worker * layout_.size();
    for (int64_t index = begin; index < end; ++index) {
      const Batch batch = lines_.batch(logits, index);
      const Rows rows = lines_.as_rows(batch, tile_.in(own), executor);
      for (int64_t line = 0; line < batch.count; ++line) {
        sample_row(rows.data + line * rows.stride,
                   batch.output_offset + line * lines_.output_line_stride(), own);
      }
    }
  });
  return first_bad == INT64_MAX ? std::nullopt : std::optional(first_bad.load());
}

std::optional<SamplePlan::Draw> SamplePlan::greedy(const std::byte* row,
                                                   const Executor& executor) const {
  const int64_t token = search_.in_long_row(row, lines_.length(), order_, executor).index;
  if (!can_be_best(load_real(dtype_, row + token * order_.size))) return std::nullopt;
  return Draw{token, 1};
}

// A float64 may not fit a float32, but its distance from the best does, or else it weighs nothing.
SamplePlan::Tokens SamplePlan::below_best(const std::byte* row, const int64_t* indices,
                                          int64_t count, std::byte* scratch,
                                          const Executor& executor) const {
  const auto best =
      load<double>(row, search_.in_long_row(row, lines_.length(), order_, executor).index);
  float* logits = logits_.in(scratch);
  for (const auto [first, stop] : Stretches(count, executor)) {
    for (int64_t i = first; i < stop; ++i) {
      const auto logit = load<double>(row, indices != nullptr ? indices[i] : i);
      logits[i] = logit == HUGE_VAL && best == HUGE_VAL ? 0 : static_cast<float>(logit - best);
    }
  }
  return {logits, indices, count};
}

SamplePlan::Tokens SamplePlan::whole_row(const std::byte* row, std::byte* scratch,
                                         const Executor& executor) const {
  if (dtype_ == WINNOW_FLOAT64) return below_best(row, nullptr, lines_.length(), scratch, executor);
  if (to_reals_ == nullptr) return {reinterpret_cast<const float*>(row), nullptr, lines_.length()};
  float* logits = logits_.in(scratch);
  for (const auto [begin, end] : Stretches(lines_.length(), executor)) {
    to_reals_(logits + begin, end - begin, row + begin * order_.size, nullptr, nullptr);
  }
  return {logits, nullptr, lines_.length()};
}

SamplePlan::Tokens SamplePlan::best_of_row(const std::byte* row, std::byte* scratch,
                                           const Executor& executor) const {
  const Candidates best =
      selection_->run(row, lines_.length(), selection_scratch_.in(scratch), executor);
  if (dtype_ == WINNOW_FLOAT64) return below_best(row, best.indices, best.count, scratch, executor);
  float* logits = logits_.in(scratch);
  for (const auto [first, stop] : Stretches(best.count, executor)) {
    for (int64_t i = first; i < stop; ++i) {
      logits[i] = static_cast<float>(load_real(dtype_, row + best.indices[i] * order_.size));
    }
  }
  return {logits, best.indices, best.count};
}

// Logits of +inf share all the mass, so they become 0 and the others -inf.
std::optional<float> SamplePlan::finite_best(Tokens& tokens, std::byte* scratch,
                                             const Executor& executor) const {
  const auto* bytes = reinterpret_cast<const std::byte*>(tokens.logits);
  const float best =
      tokens.logits[real_search_.in_long_row(bytes, tokens.count, real_order_, executor).index];
  if (!can_be_best(best)) return std::nullopt;
  if (best < HUGE_VALF) return best;
  float* logits = logits_.in(scratch);
  for (const auto [first, stop] : Stretches(tokens.count, executor)) {
    for (int64_t i = first; i < stop; ++i) logits[i] = tokens.logits[i] == best ? 0 : -HUGE_VALF;
  }
  tokens.logits = logits;
  return 0.0F;
}

// Drops the tokens that weigh less than `least`, if it must or if that halves their number.
void SamplePlan::drop_light(Tokens& tokens, float least, bool must, std::byte* scratch,
                            const Executor& executor) const {
  uint64_t* words = words_.in(scratch);
  const BitmaskRule heavy{UINT32_MAX, std::bit_cast<uint32_t>(least), INT32_MAX};
  const int64_t count =
      bitmasker_.fill(weights_.bytes_in(scratch), tokens.count, heavy, words, executor);
  if (!must && count > tokens.count / 2) return;
  uint32_t* positions = positions_.in(scratch);
  bitmasker_.list(words, tokens.count, count, positions, executor);
  float* logits = logits_.in(scratch);
  float* weights = weights_.in(scratch);
  int64_t* indices = indices_.in(scratch);
  for (const auto [first, stop] : Stretches(count, executor)) {
    for (int64_t i = first; i < stop; ++i) {
      logits[i] = tokens.logits[positions[i]];
      weights[i] = weights[positions[i]];
      indices[i] = tokens.indices != nullptr ? tokens.indices[positions[i]] : positions[i];
    }
  }
  tokens = {logits, indices, count};
}

// Weighs the tokens up to the one at `last` in TopK's order anew, and the later ones as 0.
double SamplePlan::weigh_survivors(const Tokens& tokens, float best, int64_t last,
                                   double temperature, std::byte* scratch,
                                   const Executor& executor) const {
  float* weights = weights_.in(scratch);
  weigh_(tokens.logits, tokens.count, best, scale_for(temperature), weights, executor);
  const float least = tokens.logits[last];
  double mass = 0;
  for (const auto [first, stop] : Stretches(tokens.count, executor)) {
    for (int64_t i = first; i < stop; ++i) {
      const bool survives = i <= last ? tokens.logits[i] >= least : tokens.logits[i] > least;
      weights[i] *= static_cast<float>(survives);
      mass += weights[i];
    }
  }
  return mass;
}

std::optional<SamplePlan::Draw> SamplePlan::draw(Tokens tokens, double uniform,
                                                 const SampleSettings& settings, std::byte* scratch,
                                                 const Executor& executor) const {
  const std::optional<float> best = finite_best(tokens, scratch, executor);
  if (!best) return std::nullopt;
  const bool filters = settings.top_p < 1 || settings.min_p > 0;
  const bool reweighs = filters && settings.temperature_last && settings.temperature != 1;
  float* weights = weights_.in(scratch);
  double mass = weigh_(tokens.logits, tokens.count, *best,
                       scale_for(reweighs ? 1 : settings.temperature), weights, executor);

  // Tokens this light weigh less, all together, than what lies beyond the cut or the draw.
  const double beyond = 1 - (filters ? settings.top_p : uniform);
  const double too_light = 0.5 * beyond * mass / static_cast<double>(tokens.count);
  const auto least = static_cast<float>(std::max({too_light, settings.min_p, double{FLT_MIN}}));
  drop_light(tokens, least, settings.min_p > 0, scratch, executor);

  std::optional<CumulativeSearch> search(std::in_place, cumulative_search_, tokens.logits, weights,
                                         tokens.count, scratch, executor);
  // The search finds a mass above its target, so for "at least m" the target is just below m.
  const auto just_below = [](double number) { return std::nextafter(number, 0.0); };
  if (filters) {
    const CumulativeSearch::Found last =
        search->first_past(settings.top_p < 1 ? just_below(settings.top_p * mass) : HUGE_VAL);
    mass = last.mass;
    if (reweighs) {
      mass = weigh_survivors(tokens, *best, last.position, settings.temperature, scratch, executor);
      search.emplace(cumulative_search_, tokens.logits, weights, tokens.count, scratch, executor);
    }
  }
  const int64_t position = search->first_past(std::min(uniform * mass, just_below(mass))).position;
  return Draw{tokens.indices != nullptr ? tokens.indices[position] : position,
              static_cast<float>(weights[position] / mass)};
}

}  // namespace winnow::internal
