// What sessions share: threads, the allocator, the memory limit and the operators.
#pragma once

#include <optional>

#include "core/environment.hpp"
#include "parallel/thread_pool.hpp"

namespace winnow::internal {

class Context : public Counted<Context> {
 public:
  static Shared<Context> create(const winnow_context_options& options);
  Context(const Allocator& allocator, const winnow_context_options& options);

  const Allocator& allocator() const { return environment_->allocator(); }
  Environment& environment() const { return *environment_; }
  uint64_t memory_limit() const { return memory_limit_; }
  Registry& registry() const { return environment_->registry(); }

  // `lent` takes the place of the context's parallel-for, if it has a function.
  Executor executor(const winnow_parallel_for& lent) const {
    return {lent.run != nullptr ? lent : parallel_for_, threads_};
  }

 private:
  Shared<Environment> environment_;
  int threads_;
  uint64_t memory_limit_;
  std::optional<ThreadPool> thread_pool_;
  winnow_parallel_for parallel_for_;
};

}  // namespace winnow::internal
