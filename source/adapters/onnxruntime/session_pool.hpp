// The sessions of one node of the host's.
#pragma once

#include <list>
#include <mutex>
#include <utility>

#include "alignment.hpp"
#include "winnow/winnow.hpp"

namespace winnow::in_onnxruntime {

// A session, and the lists that a run of it needs, so that a warm run allocates nothing.
struct PooledSession {
  explicit PooledSession(Session made)
      : session(std::move(made)),
        inputs(session.info().input_count),
        outputs(session.info().output_count),
        unaligned_inputs(inputs.size()),
        unaligned_outputs(outputs.size()) {}

  Session session;
  std::vector<winnow_tensor> inputs;
  std::vector<winnow_output> outputs;
  std::vector<StandIn> unaligned_inputs;
  std::vector<StandIn> unaligned_outputs;
};

// What a pool makes its sessions of. No `outputs` means all of the graph's.
struct SessionRecipe {
  Graph graph;
  std::vector<std::string> outputs;
  std::int32_t shape_variants = 0;
};

// A session serves one run at a time, so there are as many as have ever run at once. Each travels
// in a list of its own, since moving it between lists allocates nothing and can't fail.
class SessionPool {
 public:
  // The first session is made at once, so that a bad node fails when the model is loaded.
  SessionPool(const Context& context, SessionRecipe recipe)
      : context_(context), recipe_(std::move(recipe)) {
    idle_.emplace_back(make_session());
  }

  std::list<PooledSession> take() {
    std::list<PooledSession> taken;
    {
      const std::lock_guard lock(mutex_);
      if (!idle_.empty()) taken.splice(taken.begin(), idle_, idle_.begin());
    }
    if (taken.empty()) taken.emplace_back(make_session());
    return taken;
  }

  // To the front, so that the next run gets the session whose memory is warm.
  void give_back(std::list<PooledSession>& taken) {
    for (StandIn& copy : taken.front().unaligned_inputs) copy = {};
    for (StandIn& copy : taken.front().unaligned_outputs) copy = {};
    const std::lock_guard lock(mutex_);
    idle_.splice(idle_.begin(), taken);
  }

 private:
  Session make_session() const {
    return {context_, recipe_.graph, recipe_.outputs, Optimizer::on, recipe_.shape_variants};
  }

  const Context& context_;
  SessionRecipe recipe_;
  std::mutex mutex_;
  std::list<PooledSession> idle_;
};

}  // namespace winnow::in_onnxruntime
