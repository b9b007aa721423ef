#include "support/calls.hpp"
#include "support/machine.hpp"
#include "support/sweeps.hpp"

namespace winnow::test {
namespace {

// Half of the elements sought are entries of the tables.
Case make(winnow_dtype dtype, const Shape& tables, const Shape& shape, Random& random) {
  const Array entries = patterned(dtype, tables, -1, random_pattern(random), random);
  Array x = patterned(dtype, shape, -1, random_pattern(random), random);
  for (int64_t i = 0; i < x.count() && entries.count() > 0; i += 2) {
    x.set_bits(i, entries.bits(random.between(0, entries.count() - 1)));
  }
  // These layouts keep a table sorted.
  const Layout layout = random.pick({Layout::dense, Layout::padded, Layout::stepped,
                                     Layout::transposed, Layout::reversed, Layout::broadcast});
  Case test{"SearchSorted",
            {},
            {Input(reference::run("Sort", {}, {entries})[0], layout, random),
             Input(x, random_layout(random), random)}};
  test.seed = random.bits();
  vary_flag(test, "right", random);
  vary_index_type(test, tables.empty() ? 2 : tables.back() + 1, random);
  return test;
}

TEST_SUITE_BEGIN("SearchSorted");

TEST_CASE("SearchSorted: one table of every length") {
  Random random;
  for (const int64_t length : edge_sizes(random, 1 << 15)) {
    for (const int64_t most : {30, 3000}) {
      const Shape shape = random_shape(random, static_cast<int>(random.between(0, 3)), most);
      check(make(random.pick(kAllTypes), {length}, shape, random));
    }
  }
}

TEST_CASE("SearchSorted: a table for each line") {
  Random random;
  for (int i = random.scaled(400); i > 0; --i) {
    Shape tables = random_shape(random, static_cast<int>(random.between(0, 4)), 3000);
    Shape shape = tables;
    if (!shape.empty()) shape.back() = random.size_between(1, 50);
    check(make(random.pick(kAllTypes), tables, shape, random));
  }
}

TEST_CASE("SearchSorted: work that threads share") {
  Random random;
  for (const winnow_dtype dtype : {WINNOW_FLOAT32, WINNOW_INT64, WINNOW_FLOAT16, WINNOW_UINT8}) {
    check(make(dtype, {20}, {70'000}, random));
    check(make(dtype, {7, 1000}, {7, 3000}, random));
  }
}

TEST_CASE("SearchSorted: ties, zeros and NaN") {
  const Array sorted = float32s({5}, {-0.0, 2, 2, kInfinity, kNan});
  const Array x = float32s({4}, {0, 2, -kNan, -1});
  check_gives({"SearchSorted", {}, {sorted, x}}, {int64s({4}, {0, 1, 4, 0})});
  check_gives({"SearchSorted", {{"right", true}}, {sorted, x}}, {int64s({4}, {1, 3, 5, 0})});
}

TEST_CASE("SearchSorted: a table that is not sorted gives the same places everywhere") {
  Random random;
  const Context context;
  for (const int64_t length : {40, 400}) {
    Array table(WINNOW_INT32, {length});
    for (int64_t i = 0; i < length; ++i) table.set_bits(i, random.up_to(1000));
    Arrays first;
    for (const VectorTarget& target : vector_targets()) {
      const UsingTarget in_use(target);
      Session session = Session::for_op(context, "SearchSorted");
      const Arrays places = run(session, {table, table});
      if (first.empty()) first = places;
      CHECK(places == first);
    }
    for (int64_t i = 0; i < length; ++i) CHECK(first[0].bits(i) <= static_cast<uint64_t>(length));
  }
}

TEST_CASE("SearchSorted: inputs that don't go together are refused") {
  check_refused({"SearchSorted", {}, {counting({3}), int32s({1}, {1})}}, WINNOW_INVALID_ARGUMENT,
                {"float32", "int32"});
  check_refused({"SearchSorted", {}, {counting({2, 3}), counting({3, 3})}}, WINNOW_INVALID_ARGUMENT,
                {"[2, 3]", "[3, 3]"});
  check_refused({"SearchSorted", {}, {counting({2, 3}), counting({})}}, WINNOW_INVALID_ARGUMENT,
                {"[2, 3]", "[]"});
  check_refused({"SearchSorted", {{"index_type", "uint8"}}, {counting({256}), counting({1})}},
                WINNOW_INVALID_ARGUMENT, {"uint8"});
}

TEST_SUITE_END();

}  // namespace
}  // namespace winnow::test
