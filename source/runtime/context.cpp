#include "runtime/context.hpp"

#include "core/limits.hpp"
#include "ops/built_ins.hpp"
#include "platform/cores.hpp"

namespace winnow::internal {
namespace {

int thread_count(int32_t requested) {
  if (requested < 0) reject("threads = %d is negative", requested);
  return std::min(requested == 0 ? usable_core_count() : requested, Executor::kMostThreads);
}

}  // namespace

Shared<Context> Context::create(const winnow_context_options& options) {
  const Allocator allocator(options.allocator);
  return make_counted<Context>(allocator, allocator, options);
}

Context::Context(const Allocator& allocator, const winnow_context_options& options)
    : environment_(make_counted<Environment>(allocator, allocator)),
      threads_(thread_count(options.threads)),
      memory_limit_(options.memory_limit != 0 ? options.memory_limit : kDefaultMemoryLimit),
      parallel_for_(options.parallel_for) {
  if (parallel_for_.run == nullptr && threads_ > 1) {
    parallel_for_ = thread_pool_.emplace().parallel_for();
  }
  register_built_ins(registry());
}

}  // namespace winnow::internal
