// Which of a model's nodes go to Winnow.
#pragma once

#include "host.hpp"

namespace winnow::in_onnxruntime {

// Those on which Winnow is faster, but for Gather: the host fuses that into embeddings, attention
// and splits, and only among nodes of its own.
inline constexpr const char* kOperators[] = {
    "ArgMax",   "ArgMin",          "Compress",          "GatherElements",
    "GatherND", "Hardmax",         "NonMaxSuppression", "NonZero",
    "OneHot",   "ScatterElements", "ScatterND",         "TopK",
    "Unique"};

// Claims `tail`, which may be empty, as one node. Then it claims each other node that has a kernel
// in the provider's registry, unless it is better left alone.
void claim_nodes(const OrtApi& api, const OrtGraph* graph, const std::vector<const OrtNode*>& tail,
                 OrtEpGraphSupportInfo* claims);

}  // namespace winnow::in_onnxruntime
