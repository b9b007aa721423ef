// If and Loop, and the subgraphs that they run.
#include "support/custom_op.hpp"

namespace winnow::test {
namespace {

constexpr winnow_status kInvalid = WINNOW_INVALID_ARGUMENT;

Array truth(bool value) { return integers(WINNOW_BOOL, {}, {value ? 1 : 0}); }

Graph one_node(const Context& context, const char* type) {
  return Builder(context).add_input("x").add_node(type, {"x"}, {"y"}).add_output("y").build();
}

Graph choice(const Context& context, const Graph& first, const Graph& second) {
  Builder builder(context);
  builder.add_input("c").add_input("x");
  const Attributes branches = {{"then_branch", builder.add_subgraph(first)},
                               {"else_branch", builder.add_subgraph(second)}};
  return builder.add_node("If", {"c", "x"}, {"y"}, branches).add_output("y").build();
}

// Each iteration appends `step` to what it carries, and stacks the sum so far.
Graph appending(const Context& context, const char* stacked = "sum") {
  Builder body(context);
  body.add_input("i").add_input("goes_on").add_input("list").add_input("step");
  body.add_node("Concat", {"list", "step"}, {"longer"}, {{"axis", 0}});
  body.add_node("ReduceSum", {"longer"}, {"sum"});
  body.add_output("goes_on").add_output("longer").add_output(stacked);
  Builder builder(context);
  builder.add_input("trips").add_input("start").add_input("step");
  builder.add_node("Loop", {"trips", "", "start", "step"}, {"list", "sums"},
                   {{"body", builder.add_subgraph(body.build())}, {"carried", 1}});
  return builder.add_output("list").add_output("sums").build();
}

TEST_SUITE_BEGIN("control");

TEST_CASE("If: the branches may differ in type and rank, and the other one never runs") {
  const Context context(1);
  const Graph graph = choice(context, one_node(context, "ArgMax"), one_node(context, "Neg"));
  CHECK(graph.info().needed_format_version == 2);
  for (const Graph& form :
       {graph.optimized(context), Graph(context, graph.info().bytes, graph.info().byte_count)}) {
    Session session(context, form);
    for (int round = 0; round < 2; ++round) {
      CHECK(run(session, {truth(true), counting({3})})[0] == int64s({}, {2}));
      CHECK(run(session, {truth(false), float32s({1}, {2})})[0] == float32s({1}, {-2}));
      CHECK(run(session, {truth(false), counting({0})})[0] == counting({0}));
      CHECK_FAILS(run(session, {truth(true), counting({0})}), kInvalid, "If", "ArgMax");
    }
    CHECK(inferred(session, tensors_of({truth(true), counting({3})})) == Texts{"none ?"});
  }
}

TEST_CASE("Loop: carried tensors may grow, and a warm run allocates nothing") {
  GuardedAllocator allocator;
  const Context context(winnow_context_options{.threads = 1, .allocator = allocator.hooks()});
  Session session(context, appending(context));
  const auto trips = [&](int64_t count) {
    return run(session, {int64s({}, {count}), float32s({1}, {1}), float32s({1}, {2})});
  };
  CHECK(trips(100)[1].bits(99) == float32s({}, {201}).bits(0));
  const int64_t calls = allocator.calls;
  CHECK(trips(3) == Arrays{float32s({4}, {1, 2, 2, 2}), float32s({3, 1}, {3, 5, 7})});
  CHECK(trips(0) == Arrays{float32s({1}, {1}), counting({0, 1})});
  CHECK(trips(-1) == trips(0));
  CHECK(trips(100)[0].count() == 101);
  CHECK(allocator.calls == calls);
  CHECK(allocator.faults == 0);
}

TEST_CASE("Loop: what is stacked must keep its shape, and memory and cancelling bound a long one") {
  const Context context(winnow_context_options{.threads = 1, .memory_limit = 1 << 20});
  Session uneven(context, appending(context, "longer"));
  CHECK_FAILS(run(uneven, {int64s({}, {2}), counting({1}), counting({1})}), kInvalid, "Loop",
              "float32 [2]", "iteration 1", "float32 [3]");
  Session session(context, appending(context));
  const Array for_ever = int64s({}, {INT64_MAX});
  CHECK_FAILS(run(session, {for_ever, counting({1}), counting({10'000})}), WINNOW_LIMIT_EXCEEDED,
              "memory limit");
  CHECK(session.info().memory_bytes == 0);
  int left = 100;
  const winnow_run_options options{
      .struct_size = sizeof(options),
      .should_cancel = [](void* count) -> int32_t { return --*static_cast<int*>(count) < 0; },
      .should_cancel_user_data = &left};
  CHECK_FAILS(run(session, {for_ever, counting({1}), counting({0})}, options), WINNOW_CANCELLED,
              "cancelled");
  CHECK(run(session, {int64s({}, {1}), counting({1}), counting({2})})[0] ==
        float32s({3}, {0, 0, 1}));
}

TEST_CASE("a subgraph's declarations are checked, and so is its fit to the node") {
  const Context context(1);
  const Graph typed = Builder(context).add_input("x", WINNOW_INT8).add_output("x").build();
  const Graph binary = Builder(context).add_input("a").add_input("b").add_output("a").build();
  Session session(context, choice(context, typed, typed));
  CHECK_FAILS(run(session, {truth(true), counting({1})}), kInvalid, "If", "'x'", "int8");
  Session misfit(context, choice(context, typed, binary));
  CHECK_FAILS(run(misfit, {truth(true), counting({1})}), WINNOW_INVALID_GRAPH,
              "else_branch has 2 inputs");
  Builder builder(context);
  builder.add_input("c").add_node("If", {"c"}, {"y"}, {{"then_branch", 0}}).add_output("y");
  CHECK_FAILS(builder.build(), WINNOW_INVALID_GRAPH, "If", "0 subgraphs");
  CHECK_FAILS(Session::for_op(context, "Loop"), WINNOW_UNSUPPORTED, "node of a graph");
}

TEST_CASE("nesting is limited in depth, and each use of a subgraph counts toward the node limit") {
  const Context context(1);
  const auto nested = [&](int depth, int uses) {
    Graph graph = Builder(context).add_input("c").add_output("c").build();
    while (depth-- > 0) {
      Builder builder(context);
      const int64_t inner = builder.add_subgraph(graph);
      builder.add_input("0");
      for (int i = 0; i < uses; ++i) {
        builder.add_node("If", Texts(2, std::to_string(i)), {std::to_string(i + 1)},
                         {{"then_branch", inner}, {"else_branch", inner}});
      }
      graph = builder.add_output(std::to_string(uses)).build();
    }
    return graph;
  };
  Session deepest(context, nested(8, 1));
  CHECK(run(deepest, {truth(true)})[0] == truth(true));
  CHECK_FAILS(nested(9, 1), WINNOW_LIMIT_EXCEEDED, "nesting limit of 8");
  CHECK_FAILS(nested(8, 4), WINNOW_LIMIT_EXCEEDED, "node limit");
}

TEST_CASE("a plugin's operator in a subgraph runs in every run, though its inputs are constants") {
  CustomOp op;
  int executions = 0;
  op.execute = [&](winnow_call* call, CustomOp::Inputs) {
    *CustomOp::int64_output(call, 0) = ++executions;
  };
  const Context context(1);
  op.register_in(context);
  Builder builder(context);
  const int64_t branch = builder.add_subgraph(one_node(context, op.type));
  builder.add_constant("c", Tensor(truth(true).tensor()));
  builder.add_node("If", {"c", "c"}, {"y"}, {{"then_branch", branch}, {"else_branch", branch}});
  Session session(context, builder.add_output("y").build());
  for (const int64_t count : {1, 2}) CHECK(run(session, {})[0] == int64s({}, {count}));
}

TEST_SUITE_END();

}  // namespace
}  // namespace winnow::test
