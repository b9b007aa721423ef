// Continues a prompt from a language model's logits: greedily, and then by drawing.
#include <cstdint>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

#include "npy.hpp"
#include "samples.hpp"

namespace winnow::demo {
namespace {

using Vocabulary = std::map<std::int64_t, std::string>;

// A line is a token's number, a tab and its text.
Vocabulary read_vocabulary(const std::string& path) {
  Vocabulary vocabulary;
  for (const std::string& line : read_lines(path)) {
    vocabulary[std::stoll(line)] = line.substr(line.find('\t') + 1);
  }
  return vocabulary;
}

const std::vector<Tensor>& draw(Session& session, const Tensor& logits,
                                const std::vector<float>& uniform, float temperature) {
  return session.run(
      {logits, Tensor(uniform.data(), {logits.shape()[0]}), Tensor(&temperature, {1})});
}

void print_greedy_text(Session& session, const Tensor& logits, const Vocabulary& vocabulary) {
  const Tensor& tokens = draw(session, logits, std::vector<float>(logits.shape()[0]), 0)[0];
  for (std::size_t step = 0; step < tokens.size(); ++step) {
    std::printf("[%s]", vocabulary.at(tokens.data<std::int64_t>()[step]).c_str());
  }
  std::printf("\n");
}

void print_draws(Session& session, const npy::Array& logits, const Vocabulary& vocabulary) {
  const std::vector<float> uniform = {0.1F, 0.5F, 0.7F, 0.9F};
  // A stride of 0 repeats the last row for each draw.
  const std::size_t row_bytes = logits.bytes.size() / logits.shape[0];
  const Tensor rows(logits.dtype, &logits.bytes[logits.bytes.size() - row_bytes],
                    {static_cast<std::int64_t>(uniform.size()), logits.shape[1]}, {0, 1});
  const std::vector<Tensor>& drawn = draw(session, rows, uniform, 1);
  for (std::size_t i = 0; i < uniform.size(); ++i) {
    std::printf("  %.1f draws [%s], of probability %.2f\n", uniform[i],
                vocabulary.at(drawn[0].data<std::int64_t>()[i]).c_str(), drawn[1].data<float>()[i]);
  }
}

}  // namespace

void show_text(const Context& context, const Graph& graph, const std::string& folder) {
  const npy::Array logits = npy::read(folder + "logits.npy");
  const Vocabulary vocabulary = read_vocabulary(folder + "tokens.tsv");
  Session session(context, graph, {"tokens", "probabilities"});

  std::printf("distilgpt2 scored %d tokens at each of %d steps after a prompt.\n\n",
              static_cast<int>(logits.shape.at(1)), static_cast<int>(logits.shape.at(0)));
  std::printf("Sample at temperature 0 takes the best of each:\n  %s",
              read_lines(folder + "prompt.txt").at(0).c_str());
  print_greedy_text(session, Tensor(logits.view()), vocabulary);
  std::printf("\nAt temperature 1, a random number picks the last token:\n");
  print_draws(session, logits, vocabulary);
}

}  // namespace winnow::demo
