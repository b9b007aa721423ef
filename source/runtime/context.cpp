#include "runtime/context.hpp"

#include "core/limits.hpp"
#include "ops/built_ins.hpp"

namespace winnow::internal {
namespace {

int thread_count(int32_t requested) {
  // Scratch memory grows with the count, and no kernel gains from more.
  constexpr int kMostThreads = 256;
  if (requested < 0) reject("threads = %d is negative", requested);
  return std::min(requested == 0 ? ThreadPool::core_count() : requested, kMostThreads);
}

}  // namespace

Shared<Context> Context::create(const winnow_context_options& options) {
  const Allocator allocator(options.allocator);
  return make_counted<Context>(allocator, allocator, options);
}

Context::Context(const Allocator& allocator, const winnow_context_options& options)
    : allocator_(allocator),
      threads_(thread_count(options.threads)),
      memory_limit_(options.memory_limit != 0 ? options.memory_limit : kDefaultMemoryLimit),
      thread_pool_(allocator_, threads_),
      parallel_for_(options.parallel_for.run != nullptr ? options.parallel_for
                                                        : thread_pool_.parallel_for()),
      libraries_(allocator_),
      registry_(allocator_) {
  register_built_ins(registry_);
}

}  // namespace winnow::internal
