// What winnow.hpp adds to the C interface. The other tests use the rest of it.
#include <optional>

#include "support/calls.hpp"

namespace winnow::test {
namespace {

static_assert(dtype_of<double>() == WINNOW_FLOAT64 && dtype_of<const float>() == WINNOW_FLOAT32);
static_assert(dtype_of<int8_t>() == WINNOW_INT8 && dtype_of<uint8_t>() == WINNOW_UINT8);
static_assert(dtype_of<int16_t>() == WINNOW_INT16 && dtype_of<uint16_t>() == WINNOW_UINT16);
static_assert(dtype_of<int32_t>() == WINNOW_INT32 && dtype_of<uint32_t>() == WINNOW_UINT32);
static_assert(dtype_of<long long>() == WINNOW_INT64 && dtype_of<uint64_t>() == WINNOW_UINT64);
static_assert(dtype_of<bool>() == WINNOW_BOOL);
static_assert(!std::is_copy_constructible_v<Session> && !std::is_copy_constructible_v<Context>);
static_assert(std::is_nothrow_move_constructible_v<Session>);

TEST_SUITE_BEGIN("api");

TEST_CASE("C++: typed tensors in and out") {
  const float logits[] = {1, 9, 4, 8, 2, 6};
  const Context context;
  Session session = Session::for_op(context, "TopK", {{"k", 1}});
  const std::vector<Tensor>& results = session.run({Tensor(logits, {3, 2}, {1, 3}), Tensor()});
  REQUIRE(results.size() == 2);
  CHECK(results[0].shape() == Shape{3, 1});
  CHECK(results[0].size() == 3);
  CHECK(results[0].strides().empty());
  CHECK(results[0].data<float>()[2] == 6);
  CHECK(results[1].data<int64_t>()[0] == 1);
  CHECK_FAILS(results[1].data<int32_t>(), WINNOW_INVALID_ARGUMENT, "int64", "int32");
  CHECK_FAILS(Tensor(logits, {3, 2}, {1}), WINNOW_INVALID_ARGUMENT, "stride");
  CHECK_FAILS(Tensor(winnow_tensor{.rank = WINNOW_UNKNOWN}), WINNOW_INVALID_ARGUMENT, "rank");
}

TEST_CASE("C++: an attribute takes its kind from its value") {
  CHECK(Attribute("a", 1).get().kind == WINNOW_ATTRIBUTE_INT);
  CHECK(Attribute("a", size_t{1}).get().kind == WINNOW_ATTRIBUTE_INT);
  CHECK(Attribute("a", 0.5F).get().real == 0.5);
  CHECK(Attribute("a", true).get().kind == WINNOW_ATTRIBUTE_BOOL);
  CHECK(Attribute("a", "text").get().kind == WINNOW_ATTRIBUTE_STRING);
  CHECK(Attribute("a", {0}).get().kind == WINNOW_ATTRIBUTE_INTS);
  CHECK(Attribute("a", std::vector{0.5}).get().kind == WINNOW_ATTRIBUTE_FLOATS);
}

TEST_CASE("C++: a copy of an attribute outlives the original") {
  const float values[] = {1, 2};
  std::optional<Attributes> original =
      Attributes{{"nan", "ignore"}, {"dims", {2, 3}}, {"table", Tensor(values, {2})}};
  const Attributes copy = *original;
  original.reset();
  CHECK(describe(Attributes{copy[0], copy[1]}) == " nan=ignore dims=[2, 3]");
  CHECK(Array(*static_cast<const winnow_tensor*>(copy[2].get().data)) == float32s({2}, {1, 2}));
}

TEST_CASE("C++: handles move, and free what they held") {
  GuardedAllocator allocator;
  {
    Context context(winnow_context_options{.threads = 1, .allocator = allocator.hooks()});
    Session session = Session::for_op(context, "ArgMax");
    Session other = Session::for_op(context, "ArgMin", {}, {"indices"});
    session = std::move(other);
    context = Context(1);
    CHECK(run(session, {counting({3})}) == Arrays{int64s({}, {0})});
    CHECK(allocator.bytes_held > 0);
  }
  CHECK(allocator.bytes_held == 0);
}

TEST_SUITE_END();

}  // namespace
}  // namespace winnow::test
