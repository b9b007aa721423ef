// Times a sampler chain of llama.cpp, which the caller has loaded. The structures are those of
// llama.h, so that the build needs neither that header nor the library.
#include <cstddef>
#include <cstdint>

#include "timing.hpp"

namespace winnow::bench {

struct LlamaToken {
  std::int32_t id;
  float logit;
  float probability;
};

struct LlamaCandidates {
  LlamaToken* data;
  std::size_t size;
  std::int64_t selected;
  bool sorted;
};

// A call is what llama_sampler_sample does once it has the logits: it fills `tokens`, and applies
// the chain. `result` is what the last call left.
WINNOW_BENCH_EXPORT double winnow_bench_llama_chain(void (*apply)(void*, LlamaCandidates*),
                                                    void* chain, const float* logits,
                                                    LlamaToken* tokens, std::int32_t count,
                                                    std::size_t calls, LlamaCandidates* result) {
  return seconds_for(calls, [&] {
    for (std::int32_t id = 0; id < count; ++id) tokens[id] = {id, logits[id], 0};
    *result = {tokens, static_cast<std::size_t>(count), -1, false};
    apply(chain, result);
  });
}

}  // namespace winnow::bench
