// Draws a token from each row of logits: the plan behind Sample.
#pragma once

#include <optional>

#include "kernels/arg_max/max_key.hpp"
#include "kernels/elementwise/element_kernel.hpp"
#include "kernels/keys/bitmask.hpp"
#include "kernels/layout/scratch_layout.hpp"
#include "kernels/sampling/cumulative_search.hpp"
#include "kernels/sampling/token_weights.hpp"
#include "kernels/top_k/rows.hpp"
#include "parallel/executor.hpp"

namespace winnow::internal {

struct SampleSettings {
  double temperature;
  int64_t top_k;
  double top_p;
  double min_p;
  bool temperature_last;
};

class SamplePlan {
 public:
  // How many tokens of each row these settings weigh, which sets the size of the scratch.
  static int64_t candidate_count(const SampleSettings& settings, int64_t length);

  // `logits` is not empty. The plan serves all settings that have this many candidates.
  SamplePlan(const Tensor& logits, int64_t candidates, const Executor& executor);

  int64_t candidates() const { return candidates_; }
  int64_t scratch_size() const { return checked_multiply(workers_, layout_.size()); }

  // Either may be null.
  struct Outputs {
    std::byte* tokens;
    std::byte* probabilities;
  };

  // Returns the first row that has a NaN or only -inf, if there is one.
  std::optional<int64_t> run(const std::byte* logits, const Tensor& uniform,
                             const SampleSettings& settings, const Outputs& outputs,
                             std::byte* scratch, const Executor& executor) const;

 private:
  // In the order of their indices. Without `indices`, they are the whole row.
  struct Tokens {
    const float* logits;
    const int64_t* indices;
    int64_t count;
  };
  struct Draw {
    int64_t token;
    float probability;
  };

  std::optional<Draw> greedy(const std::byte* row, const Executor& executor) const;
  Tokens below_best(const std::byte* row, const int64_t* indices, int64_t count, std::byte* scratch,
                    const Executor& executor) const;
  Tokens whole_row(const std::byte* row, std::byte* scratch, const Executor& executor) const;
  Tokens best_of_row(const std::byte* row, std::byte* scratch, const Executor& executor) const;
  std::optional<Draw> draw(Tokens tokens, double uniform, const SampleSettings& settings,
                           std::byte* scratch, const Executor& executor) const;
  std::optional<float> finite_best(Tokens& tokens, std::byte* scratch,
                                   const Executor& executor) const;
  void drop_light(Tokens& tokens, float least, bool must, std::byte* scratch,
                  const Executor& executor) const;
  double weigh_survivors(const Tokens& tokens, float best, int64_t last, double temperature,
                         std::byte* scratch, const Executor& executor) const;

  DType dtype_;
  Order order_;
  Order real_order_;
  MaxKeySearch search_;
  MaxKeySearch real_search_;
  ElementKernel to_reals_;
  TokenWeigher weigh_ = token_weigher();
  Bitmasker bitmasker_;
  Lines lines_;
  int workers_;
  int64_t candidates_;
  std::optional<RowSelection> selection_;  // if top_k leaves some tokens out

  // A worker's scratch.
  ScratchLayout layout_;
  CumulativeSearchPlan cumulative_search_;
  ByteSlot tile_;
  ByteSlot selection_scratch_;
  ScratchSlot<float> logits_;
  ScratchSlot<float> weights_;
  ScratchSlot<int64_t> indices_;
  ScratchSlot<uint64_t> words_;
  ScratchSlot<uint32_t> positions_;
};

}  // namespace winnow::internal
