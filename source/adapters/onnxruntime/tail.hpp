// A model's whole tail, run by Winnow as one compiled node of the host's.
#pragma once

#include <optional>

#include "host.hpp"

namespace winnow::in_onnxruntime {

struct Tail {
  // These are valid as long as the host's graph is.
  std::vector<const OrtNode*> nodes;
  std::vector<std::string> inputs;
  Graph graph;
};

// The host can't take a claim back, so the tail is built and tried before it is claimed. There is
// none if that fails, or if it would not gain.
std::optional<Tail> find_tail(const OrtApi& api, const Context& context, const OrtGraph* graph);

// `fused` is the node that the host made of the tail's nodes. `context` must outlive the result.
OrtNodeComputeInfo* compile_tail(const OrtApi& api, const Context& context, Tail tail,
                                 const OrtNode* fused);
void release_tail(OrtNodeComputeInfo* compiled) noexcept;

}  // namespace winnow::in_onnxruntime
