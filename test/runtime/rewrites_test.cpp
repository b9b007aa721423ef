// What a session makes of a graph: folding, merging and views.
#include "support/calls.hpp"

namespace winnow::test {
namespace {

// The operators that run each time.
Texts running(const Session& session) {
  Texts types;
  for (size_t i = 0; i < session.info().node_count; ++i) {
    if (session.info().nodes[i]->folded == 0) types.emplace_back(session.info().nodes[i]->type);
  }
  return types;
}

Builder builder_with_x(const Context& context) {
  Builder builder(context);
  builder.add_input(winnow_tensor_info{.name = "x", .rank = WINNOW_UNKNOWN});
  return builder;
}

Session session_of(const Context& context, Builder& builder, const Texts& outputs) {
  for (const std::string& name : outputs) builder.add_output(name);
  return {context, builder.build()};
}

TEST_SUITE_BEGIN("runtime");

TEST_CASE("shape arithmetic is folded, and follows a change of shape") {
  const Context context(1);
  Builder builder = builder_with_x(context);
  builder.add_node("Shape", {"x"}, {"columns"}, {{"start", 1}});
  builder.add_node("Shape", {"x"}, {"rows"}, {{"end", 1}});
  builder.add_node("Concat", {"columns", "rows"}, {"swapped"}, {{"axis", 0}});
  builder.add_node("Reshape", {"x", "swapped"}, {"y"});
  builder.add_node("ArgMax", {"y"}, {"at"});
  Session session = session_of(context, builder, {"at", "swapped"});
  CHECK(running(session) == Texts{"Reshape", "ArgMax"});

  const Arrays wide = {int64s({3}, {1, 1, 1}), int64s({2}, {3, 2})};
  const int64_t shape[] = {4, 1};
  for (int round = 0; round < 2; ++round) {
    CHECK(run(session, {counting({2, 3})}) == wide);
    CHECK(run(session, {counting({2, 3})}) == wide);
    CHECK(inferred(session, {{nullptr, WINNOW_FLOAT32, 2, shape}}) ==
          Texts{"int64 [1]", "int64 [2]"});
    CHECK(run(session, {counting({2, 3})}) == wide);
    CHECK(run(session, {counting({3, 2})}) == Arrays{int64s({2}, {2, 2}), int64s({2}, {2, 3})});
    CHECK_FAILS(run(session, {counting({0, 2})}), WINNOW_INVALID_ARGUMENT, "Reshape",
                "the node that makes 'y'");
  }
}

TEST_CASE("a folded result follows a shape that the data decides") {
  const Context context(1);
  Builder builder = builder_with_x(context);
  builder.add_node("NonZero", {"x"}, {"places"});
  builder.add_node("Shape", {"places"}, {"shape"});
  builder.add_node("ConstantOfShape", {"shape"}, {"zeros"});
  Session session = session_of(context, builder, {"zeros"});
  CHECK(run(session, {float32s({3}, {1, 0, 1})}) == Arrays{float32s({1, 2}, {0, 0})});
  CHECK(run(session, {float32s({3}, {0, 0, 1})}) == Arrays{float32s({1, 1}, {0})});
}

TEST_CASE("folding that would blow up costs nothing at load, and is refused by the first run") {
  const Context context(1);
  Builder builder(context);
  builder.add_node("ConstantOfShape", {}, {"huge"}, {{"shape", {1 << 20, 1 << 20}}});
  builder.add_node("ArgMax", {"huge"}, {"at"});
  Session session = session_of(context, builder, {"at"});
  CHECK_FAILS(run(session, {}), WINNOW_LIMIT_EXCEEDED, "memory limit");
}

TEST_CASE("a reduction joins the search of the same lines, if that changes no bit") {
  const Context context(1);
  const Array x = float32s({2, 3}, {-0.0, 0, -1, 4, kNan, 2});
  const auto session_with = [&](const char* reduction, const Attributes& search) {
    Builder builder = builder_with_x(context);
    builder.add_node(reduction, {"x"}, {"best"}, {{"axes", {1}}, {"keepdims", false}});
    builder.add_node("Identity", {"best"}, {"value"});
    builder.add_node("ArgMax", {"x"}, {"at"}, search);
    return session_of(context, builder, {"value", "at"});
  };
  Session merged = session_with("ReduceMax", {{"axis", 1}});
  CHECK(running(merged) == Texts{"ArgMax", "Identity"});
  CHECK(run(merged, {x}) == Arrays{float32s({2}, {-0.0, kNan}), int64s({2}, {0, 1})});

  CHECK(running(session_with("ReduceMin", {{"axis", 1}})).size() == 3);
  for (const Attribute& difference :
       Attributes{{"tie", "last"}, {"nan", "ignore"}, {"keepdims", true}}) {
    CHECK(running(session_with("ReduceMax", {{"axis", 1}, difference})).size() == 3);
  }
  CHECK(running(session_with("ReduceMax", {{"axis", 0}})).size() == 3);
}

TEST_CASE(
    "static shapes become constants, equal nodes become one, and all that can be switched off") {
  const Context context(1);
  Builder builder(context);
  builder.add_input("x", WINNOW_FLOAT32, {2, 3}).add_node("Shape", {"x"}, {"shape"});
  builder.add_node("ReduceMax", {"shape"}, {"longest"}, {{"keepdims", false}});
  builder.add_node("TopK", {"x", "longest"}, {"a"})
      .add_node("TopK", {"x", "longest"}, {"b", "at"}, {{"axis", -1}});
  builder.add_node("Neg", {"x"}, {"unused"});
  const Graph graph =
      builder.add_output("a").add_output("b").add_output("at").add_output("longest").build();
  const Array sorted = float32s({2, 3}, {2, 1, 0, 5, 4, 3});
  const Arrays expected = {sorted, sorted, int64s({2, 3}, {2, 1, 0, 2, 1, 0}), int64s({}, {3})};

  Session optimized(context, graph);
  CHECK(optimized.info().node_count == 1);
  CHECK(run(optimized, {counting({2, 3})}) == expected);
  Session as_written(context, graph, {}, Optimizer::off);
  CHECK(running(as_written) == Texts{"Shape", "ReduceMax", "TopK", "TopK"});
  CHECK(run(as_written, {counting({2, 3})}) == expected);
  Session from_file(context, graph.optimized(context), {"a", "b", "at", "longest"}, Optimizer::off);
  CHECK(running(from_file) == Texts{"TopK", "Identity"});
  CHECK(run(from_file, {counting({2, 3})}) == expected);
}

TEST_CASE("views take no memory") {
  const Context context(1);
  Builder builder = builder_with_x(context);
  builder.add_node("Transpose", {"x"}, {"turned"});
  builder.add_node("Slice", {"turned"}, {"part"}, {{"starts", {1}}, {"ends", {4}}});
  builder.add_node("ArgMin", {"part"}, {"at"});
  builder.add_node("Mode", {"at"}, {"vote"});
  Session session = session_of(context, builder, {"vote"});
  const int64_t shape[] = {1000, 1000};
  inferred(session, {{nullptr, WINNOW_FLOAT32, 2, shape}});
  CHECK(session.info().planned_bytes == 3 * sizeof(int64_t));
}

TEST_SUITE_END();

}  // namespace
}  // namespace winnow::test
