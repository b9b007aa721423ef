#include "interrupt.hpp"

#include <atomic>
#include <csignal>

namespace winnow::cli {
namespace {

std::atomic<bool> was_interrupted = false;

// Notes the first SIGINT. A second one ends the program, since a plugin may never return.
class InterruptHandler {
 public:
  InterruptHandler() {
    sigaction(SIGINT, nullptr, &previous_);
    // A shell starts its background jobs so, to keep Ctrl-C from them.
    if (previous_.sa_handler == SIG_IGN) return;
    struct sigaction action = {};
    action.sa_handler = [](int) { was_interrupted = true; };
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
    sigaction(SIGINT, &action, nullptr);
  }
  InterruptHandler(const InterruptHandler&) = delete;
  ~InterruptHandler() { sigaction(SIGINT, &previous_, nullptr); }

 private:
  struct sigaction previous_ = {};
};

}  // namespace

const std::vector<Tensor>& run_until_interrupted(Session& session,
                                                 const std::vector<Tensor>& inputs) {
  winnow_run_options options{sizeof options};
  options.should_cancel = [](void*) -> std::int32_t { return was_interrupted ? 1 : 0; };
  const std::vector<Tensor>* results = nullptr;
  try {
    const InterruptHandler handler;
    results = &session.run(inputs, &options);
  } catch (const Error&) {
    if (!was_interrupted) throw;
  }
  // The signal also counts if it came too late to cancel the run.
  if (results == nullptr || was_interrupted) throw Interrupted();
  return *results;
}

}  // namespace winnow::cli
