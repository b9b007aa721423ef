// Ctrl-C during a run.
#pragma once

#include <vector>

#include "winnow/winnow.hpp"

namespace winnow::cli {

// Whoever catches this raises SIGINT, whose own action is back in place by then.
struct Interrupted {};

// Session::run, but SIGINT cancels the run and throws Interrupted, so that plugins get to clean up.
const std::vector<Tensor>& run_until_interrupted(Session& session,
                                                 const std::vector<Tensor>& inputs);

}  // namespace winnow::cli
