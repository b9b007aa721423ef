// What all the programs of one session share.
#pragma once

#include "parallel/executor.hpp"
#include "runtime/memory_budget.hpp"

namespace winnow::internal {

class Workspace {
 public:
  Workspace(const Allocator& allocator, uint64_t memory_limit) : budget(allocator, memory_limit) {}
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() { release_scratch(); }

  // `block` is 0 for a node's scratch, and 1 for its extra scratch.
  std::byte* scratch(size_t block, int64_t size) {
    blocks_in_use_ |= 1U << block;
    return reserve(scratch_[block], size);
  }
  // Whether a node could have this much scratch, if it asks for no extra.
  bool has_room(int64_t size) const {
    return budget.has_room(scratch_[0], std::max<int64_t>(size - std::ssize(scratch_[1]), 0));
  }
  bool is_using_scratch() const { return blocks_in_use_ != 0; }
  // Called before each node.
  void stop_using_scratch() { blocks_in_use_ = 0; }
  void release_scratch() {
    for (Buffer& block : scratch_) budget.release(block);
  }

  // At the limit, the scratch that earlier nodes have left makes way.
  std::byte* reserve(Buffer& buffer, int64_t size) {
    if (std::ssize(buffer) >= size) return buffer.data();
    for (size_t block = 0; block < std::size(scratch_); ++block) {
      const bool is_idle = (blocks_in_use_ >> block & 1) == 0;
      if (is_idle && !budget.has_room(buffer, size)) budget.release(scratch_[block]);
    }
    return budget.reserve(buffer, size);
  }

  void start_run(const Executor& threads, const winnow_run_options& options) {
    executor = brief_executor_ = threads;
    if (options.should_cancel == nullptr) return;
    cancellation_.start(options.should_cancel, options.should_cancel_user_data);
    executor = threads.with(&cancellation_);
    executor.check_cancelled();
  }

  // Work on so few bytes is over too soon to be worth cancelling.
  const Executor& executor_for(int64_t bytes) const {
    constexpr int64_t kBriefBytes = 16 * 1024;
    return bytes <= kBriefBytes ? brief_executor_ : executor;
  }

  MemoryBudget budget;
  Executor executor;  // of the run under way
  // Counts changes of layout, so that a node can tell whether any came after its last resize.
  uint64_t clock = 0;

 private:
  Executor brief_executor_;
  Cancellation cancellation_;
  Buffer scratch_[2];
  unsigned blocks_in_use_ = 0;
};

}  // namespace winnow::internal
