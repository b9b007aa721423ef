// Reads a spoken sentence, and when each word begins, from a speech model's logits.
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include "npy.hpp"
#include "samples.hpp"

namespace winnow::demo {

void show_speech(const Context& context, const Graph& graph, const std::string& folder) {
  constexpr double seconds_per_frame = 0.02;
  const npy::Array logits = npy::read(folder + "logits.npy");
  const std::vector<std::string> letters = read_lines(folder + "letters.txt");

  Session session(context, graph, {"tokens", "frames", "counts"});
  const std::vector<Tensor>& results = session.run({Tensor(logits.view())});
  const auto* tokens = results[0].data<std::int64_t>();
  const auto* frames = results[1].data<std::int64_t>();
  const std::int64_t count = *results[2].data<std::int64_t>();

  std::printf("wav2vec2 scored %zu letters at each of %zu frames of a synthetic voice that says:\n",
              letters.size(), results[0].size());
  std::printf("  %s\n\n", read_lines(folder + "sentence.txt").at(0).c_str());
  std::printf("CtcGreedy spells the words, and tells when each begins:");
  bool in_word = false;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::string& letter = letters.at(tokens[i]);
    const bool is_gap = letter == "|";
    if (!is_gap && !in_word) {
      std::printf("\n  %.2f s  ", static_cast<double>(frames[i]) * seconds_per_frame);
    }
    if (!is_gap) std::fputs(letter.c_str(), stdout);
    in_word = !is_gap;
  }
  std::printf("\n");
}

}  // namespace winnow::demo
