// Other projects' kernels that these operators replace: the call that stands for each, and the
// right answer where that kernel gives a wrong one.
#include "support/check.hpp"

namespace winnow::test {
namespace {

TEST_SUITE_BEGIN("replaced kernels");

TEST_CASE("OneFlow mode") {
  check_gives({"Mode", {}, {float32s({2, 4}, {2, 5, 5, 1, 8, 8, 3, 3})}},
              {float32s({2}, {5, 3}), int64s({2}, {2, 3})});

  // The index is the last occurrence at any length, whatever a sort does with equal elements.
  for (const int64_t length : {15, 16, 17, 33, 1000}) {
    std::vector<int64_t> votes;
    for (int64_t i = 0; i < length; ++i) votes.push_back((length - i) % 2 == 0 ? 4 : 10 + i);
    check_gives({"Mode", {}, {int32s({length}, votes)}},
                {int32s({}, {4}), int64s({}, {length - 2})});
  }

  check_gives({"Mode", {}, {float32s({6}, {2, kNan, 2, 1, kNan, 2})}},
              {float32s({}, {2}), int64s({}, {5})});

  // Ten times the rows take no more allocations.
  const auto allocations_for = [](int64_t rows) {
    GuardedAllocator allocator;
    const Context context(winnow_context_options{.threads = 1, .allocator = allocator.hooks()});
    const Array x = counting({rows, 500});
    Session::for_op(context, "Mode").run({Tensor(x.tensor())});
    return allocator.calls.load();
  };
  CHECK(allocations_for(200) == allocations_for(20));
}

TEST_CASE("PyTorch max(dim) and min(dim)") {
  for (const winnow_dtype dtype : kAllTypes) {
    const Array x = integers(dtype, {2, 3}, {0, 1, 1, 1, 0, 0});
    check_gives({"ArgMax", {}, {x}}, {int64s({2}, {1, 0}), integers(dtype, {2}, {1, 1})});
    check_gives({"ArgMin", {}, {x}}, {int64s({2}, {0, 1}), integers(dtype, {2}, {0, 0})});
    check_gives({"ArgMax", {{"tie", "last"}}, {x}}, {int64s({2}, {2, 0})});
    check_gives({"ArgMin", {{"tie", "last"}}, {x}}, {int64s({2}, {0, 2})});
  }
  for (const char* op : {"ArgMax", "ArgMin"}) {
    check_gives({op, {{"tie", "last"}}, {float32s({4}, {1, kNan, 9, kNan})}},
                {int64s({}, {1}), float32s({}, {kNan})});
    check_refused({op, {}, {counting({2, 0})}}, WINNOW_INVALID_ARGUMENT, {"axis 1"});
  }

  Input transposed = float32s({2, 3}, {1, 7, 3, 9, 5, 6});
  transposed.strides = {1, 2};
  check_gives({"ArgMax", {}, {transposed}}, {int64s({2}, {1, 0}), float32s({2}, {7, 9})});
}

TEST_CASE("MindSpore Lite ArgMax and ArgMin") {
  const Attributes alike = {{"index_type", "float32"}, {"nan", "ignore"}};
  const Array x = float32s({4}, {kNan, 2, 8, 5});
  check_gives({"ArgMax", alike, {x}}, {float32s({}, {2}), float32s({}, {8})});
  check_gives({"ArgMin", alike, {x}}, {float32s({}, {1}), float32s({}, {2})});
  check_gives({"TopK", alike, {x, int64s({}, {2})}},
              {float32s({2}, {8, 5}), float32s({2}, {2, 3})});

  // The last index that a float32 holds is exact, and one more is refused rather than rounded.
  constexpr int64_t kLastExact = 1 << 24;
  Array longest(WINNOW_UINT8, {kLastExact + 2});
  longest.set_bits(kLastExact, 1);
  const Context context(1);
  Session session = Session::for_op(context, "ArgMax", alike, {"indices"});
  CHECK(*session.run({Tensor(longest.bytes().data(), {kLastExact + 1})})[0].data<float>() ==
        0x1p24);
  CHECK_FAILS(session.run({Tensor(longest.tensor())}), WINNOW_INVALID_ARGUMENT, "float32");

  check_gives({"ArgMax", alike, {float32s({2}, {-kInfinity, -kInfinity})}},
              {float32s({}, {0}), float32s({}, {-kInfinity})});
  check_gives({"TopK", {{"k", 1}, {"axis", 4}}, {counting({1, 1, 1, 1, 3, 2})}},
              {float32s({1, 1, 1, 1, 1, 2}, {4, 5}), int64s({1, 1, 1, 1, 1, 2}, {2, 2})});
}

TEST_CASE("MNN UnravelIndex") {
  const Array dims = int32s({2}, {3, 4});
  check_gives({"UnravelIndex", {}, {int32s({3}, {0, 5, 11}), dims}},
              {int32s({2, 3}, {0, 1, 2, 0, 1, 3})});
  check_refused({"UnravelIndex", {}, {int32s({1}, {12}), dims}}, WINNOW_INVALID_ARGUMENT, {"12"});
  check_refused({"UnravelIndex", {}, {int32s({1}, {-1}), dims}}, WINNOW_INVALID_ARGUMENT, {"-1"});
  check_refused({"UnravelIndex", {}, {int32s({1}, {0}), int32s({2}, {3, 0})}},
                WINNOW_INVALID_ARGUMENT, {"dims"});
}

TEST_CASE("MNN OneHot") {
  // Read as int32, these would be 2, 0 and 1.
  const Array indices = int64s({3}, {2, (int64_t{1} << 32) + 1, -1});
  for (const winnow_dtype dtype : kAllTypes) {
    check_gives({"OneHot",
                 {{"negative", "off"}, {"axis", 0}},
                 {indices, int32s({}, {3}), integers(dtype, {}, {0}), integers(dtype, {}, {1})}},
                {integers(dtype, {3, 3}, {1, 1, 1, 1, 1, 1, 0, 1, 1})});
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace winnow::test
