// What sessions share: threads, the allocator, the memory limit and the operators.
#pragma once

#include <optional>

#include "core/registry.hpp"
#include "parallel/thread_pool.hpp"
#include "runtime/shared_library.hpp"

namespace winnow::internal {

class Context : public Counted<Context> {
 public:
  static Shared<Context> create(const winnow_context_options& options);
  Context(const Allocator& allocator, const winnow_context_options& options);

  const Allocator& allocator() const { return allocator_; }
  uint64_t memory_limit() const { return memory_limit_; }
  const Registry& registry() const { return registry_; }
  Registry& registry() { return registry_; }

  // `lent` takes the place of the context's parallel-for, if it has a function.
  Executor executor(const winnow_parallel_for& lent) const {
    return {lent.run != nullptr ? lent : parallel_for_, threads_};
  }

  // Keeps a plugin loaded for as long as its operators are registered.
  Vector<SharedLibrary>& libraries() { return libraries_; }

 private:
  Allocator allocator_;
  int threads_;
  uint64_t memory_limit_;
  std::optional<ThreadPool> thread_pool_;
  winnow_parallel_for parallel_for_;
  Vector<SharedLibrary> libraries_;
  Registry registry_;
};

}  // namespace winnow::internal
