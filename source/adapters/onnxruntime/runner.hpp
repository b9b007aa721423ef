// Runs a Winnow graph on the tensors of one of the host's nodes, single or compiled.
#pragma once

#include <optional>

#include "host.hpp"
#include "session_pool.hpp"

namespace winnow::in_onnxruntime {

// How a graph's inputs and outputs are tied to those of the host's node.
struct Ports {
  // The host's number for each of the session's inputs, and for each of its outputs.
  std::vector<std::size_t> inputs;
  std::vector<std::size_t> outputs;
  // Aligned copies of constant inputs, in the order of `inputs`. The list may be shorter.
  std::vector<StandIn> constants;
  // The axis along which a single ArgMax or ArgMin searches the first input.
  std::optional<std::int64_t> searched_axis;
};

// The result points into `value`. It is a zeroed tensor if that is null.
winnow_tensor tensor_of(const OrtApi& api, const OrtValue* value);

class Runner {
 public:
  Runner(const OrtApi& api, const Context& context, SessionRecipe recipe, Ports ports)
      : api_(api), ports_(std::move(ports)), sessions_(context, std::move(recipe)) {}

  // Any number of threads may call it at once.
  OrtStatus* run(OrtKernelContext* host) noexcept;

 private:
  void run_with(PooledSession& pooled, OrtKernelContext* host) const;

  const OrtApi& api_;
  Ports ports_;
  SessionPool sessions_;
};

}  // namespace winnow::in_onnxruntime
