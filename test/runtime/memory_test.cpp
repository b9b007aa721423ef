// The host's allocator, the memory limit, the memory plan, and the lifetimes of handles.
#include <algorithm>
#include <array>
#include <optional>

#include "support/calls.hpp"
#include "support/patterns.hpp"

namespace winnow::test {
namespace {

Context context_of(GuardedAllocator& allocator, int threads = 1, uint64_t memory_limit = 0) {
  return Context(winnow_context_options{
      .threads = threads, .memory_limit = memory_limit, .allocator = allocator.hooks()});
}

void check_all_returned(const GuardedAllocator& allocator) {
  CHECK(allocator.bytes_held == 0);
  CHECK(allocator.faults == 0);
}

// A random graph, and what the references give for each of its tensors.
struct RandomGraph {
  RandomGraph(const Context& context, const Array& x, Random& random) : builder(context) {
    builder.add_input("0");
    tensors.push_back(x);
    for (int64_t i = random.between(1, 25); i > 0; --i) add_node(random);
  }

  void add_node(Random& random) {
    const size_t input = tensors.size() - 1 - random.up_to(std::min<size_t>(tensors.size() - 1, 5));
    const int64_t axis = random.between(-1, 0);
    const std::pair<const char*, Attributes> choices[] = {
        {"ArgMax", {{"axis", axis}, {"keepdims", true}}},
        {"Mode", {{"axis", axis}}},
        {"TopK", {{"axis", axis}, {"k", random.between(1, 4)}}},
        {"OneHot", {{"axis", axis}, {"depth", 3}}},
        {"UnravelIndex", {{"dims", {1 << 30, 2}}}},
        {"Reshape", {{"shape", {-1, random.between(1, 4)}}}},
        {"Reshape", {{"shape", {random.between(1, 4), -1}}}}};
    const auto [type, attributes] = random.pick(choices);
    if (type == std::string("UnravelIndex") && tensors[input].dtype() != WINNOW_INT64) return;
    try {
      Texts names;
      for (Array& output : reference::run(type, attributes, {tensors[input]})) {
        names.push_back(std::to_string(tensors.size()));
        tensors.push_back(std::move(output));
      }
      builder.add_node(type, {std::to_string(input)}, names, attributes);
    } catch (const reference::Refusal&) {
      return;
    }
  }

  Builder builder;
  Arrays tensors;
};

TEST_SUITE_BEGIN("runtime");

TEST_CASE("handles may be destroyed in any order") {
  std::array order = {0, 1, 2, 3};
  do {
    GuardedAllocator allocator;
    std::optional context = context_of(allocator, 2);
    std::optional builder = peaks_builder(*context);
    std::optional graph = builder->build();
    std::optional session = Session(*context, *graph);
    for (const int handle : order) {
      if (handle == 0) context.reset();
      if (handle == 1) builder.reset();
      if (handle == 2) graph.reset();
      if (handle == 3) session.reset();
      if (builder) CHECK(builder->build().info().output_count == 2);
      if (graph) CHECK(std::string(graph->info().inputs[0].name) == "map");
      if (session) CHECK(run(*session, {peaks_input()}) == peaks_outputs());
    }
    check_all_returned(allocator);
  } while (std::next_permutation(order.begin(), order.end()));
}

TEST_CASE("an allocator needs both of its functions") {
  winnow_allocator half = GuardedAllocator().hooks();
  half.release = nullptr;
  CHECK_FAILS(Context(winnow_context_options{.allocator = half}), WINNOW_INVALID_ARGUMENT,
              "allocate and release");
}

TEST_CASE("a warm run allocates nothing, nor does a smaller one") {
  const std::pair<std::string, Attributes> uses[] = {{"ArgMax", {}},
                                                     {"ArgMin", {{"axis", 0}}},
                                                     {"TopK", {{"k", 20}}},
                                                     {"Mode", {}},
                                                     {"Mode", {{"axis", 0}}},
                                                     {"OneHot", {{"depth", 3}}},
                                                     {"UnravelIndex", {{"dims", {9, 9}}}}};
  const Array large(WINNOW_INT32, {300, 1000});
  const Array small(WINNOW_INT32, {30, 40});
  for (const int threads : {1, 7}) {
    for (const auto& use : uses) {
      INFO(use.first, describe(use.second), ", threads ", threads);
      GuardedAllocator allocator;
      Session session = Session::for_op(context_of(allocator, threads), use.first, use.second);
      const int64_t set_up = allocator.bytes_held;
      // A small input may take another kernel, with scratch of its own.
      for (const Array* x : {&large, &small}) session.run({Tensor(x->tensor())});
      const int64_t calls = allocator.calls;
      for (const Array* x : {&large, &large, &small, &large}) session.run({Tensor(x->tensor())});
      CHECK(allocator.calls == calls);
      CHECK(session.info().memory_bytes > 0);
      CHECK(session.info().memory_bytes <= allocator.bytes_held - set_up);
    }
  }
}

TEST_CASE("any allocation may fail, and nothing is lost") {
  bool completed = false;
  for (int64_t allowed = 0; !completed; ++allowed) {
    INFO("after ", allowed, " allocations");
    GuardedAllocator allocator;
    allocator.calls_left = allowed;
    {
      std::optional<Session> session;
      const Error error = error_of([&] {
        const Context context = context_of(allocator, 2);
        Session::for_op(context, "Mode", {{"axis", 0}});
        session.emplace(context, peaks_builder(context).build());
        run(*session, {peaks_input()});
      });
      completed = error.status() == WINNOW_OK;
      CHECK(completed == (allocator.calls <= allowed));
      if (!completed) CHECK(error_mismatch(error, WINNOW_OUT_OF_MEMORY, {"memory"}) == "");
      allocator.calls_left = INT64_MAX;
      if (session) CHECK(run(*session, {peaks_input()}) == peaks_outputs());
    }
    check_all_returned(allocator);
  }
}

TEST_CASE("the memory limit is named, and does not count the caller's buffers") {
  GuardedAllocator allocator;
  Session session = Session::for_op(context_of(allocator, 1, 100'000), "OneHot", {{"depth", 100}});
  const Array many(WINNOW_INT64, {251});
  CHECK_FAILS(run(session, {many}), WINNOW_LIMIT_EXCEEDED, "OneHot", "memory limit of 100000");
  const GuardedBuffer buffer(251 * 100 * sizeof(float));
  std::vector<winnow_output> outputs = {{buffer.data(), buffer.size()}};
  CHECK_NOTHROW(run_into(session, {many.tensor()}, outputs));
  CHECK_NOTHROW(run(session, {Array(WINNOW_INT64, {200})}));
  CHECK(session.info().memory_bytes <= 100'000);

  // The default is 4 GiB, and the refusal comes before any request for that memory.
  Session unlimited = Session::for_op(context_of(allocator), "OneHot", {{"depth", (1 << 30) + 1}});
  CHECK_FAILS(run(unlimited, {int64s({}, {0})}), WINNOW_LIMIT_EXCEEDED, "limit of 4294967296");
}

TEST_CASE("intermediate tensors share memory by lifetime") {
  const auto memory_of_chain = [](int links) {
    const Context context(1);
    Builder builder(context);
    builder.add_input("0");
    for (int i = 0; i < links; ++i) {
      builder.add_node("TopK", {std::to_string(i)}, {std::to_string(i + 1)}, {{"k", 10}});
    }
    Session session(context, builder.add_output(std::to_string(links)).build());
    run(session, {counting({100, 10})});
    return session.info().memory_bytes;
  };
  CHECK(memory_of_chain(50) == memory_of_chain(3));
}

TEST_CASE("random graphs give the references' outputs") {
  Random random;
  GuardedAllocator allocator;
  for (int i = random.scaled(1000); i > 0; --i) {
    INFO("graph ", i, ": ", rerun_command());
    const Context context = context_of(allocator);
    const winnow_dtype dtype = random.pick({WINNOW_FLOAT32, WINNOW_INT8, WINNOW_INT64});
    const Array x = patterned(dtype, {12, 6}, -1, random_pattern(random), random);
    RandomGraph graph(context, x, random);
    Arrays expected;
    for (size_t id = graph.tensors.size(); id-- > 0;) {
      if (!expected.empty() && !random.one_in(5)) continue;
      graph.builder.add_output(std::to_string(id));
      expected.push_back(graph.tensors[id]);
    }
    Session session(context, graph.builder.build());
    REQUIRE(run(session, {x}) == expected);
    // Whether or not another shape fits the graph, it must leave nothing behind.
    error_of([&] { run(session, {counting({24, random.between(1, 8)})}); });
    REQUIRE(run(session, {x}) == expected);
  }
  check_all_returned(allocator);
}

TEST_SUITE_END();

}  // namespace
}  // namespace winnow::test
