// The gathers, the scatters and RavelIndex.
#include "support/sweeps.hpp"

namespace winnow::test {
namespace {

constexpr winnow_status kInvalid = WINNOW_INVALID_ARGUMENT;

Input filled(winnow_dtype dtype, const Shape& shape, Random& random) {
  return {patterned(dtype, shape, -1, random_pattern(random), random), random_layout(random),
          random};
}

// Element i points into lengths[i / run % lengths.size()]. Now and then one is out of range.
Input indices_into(const Shape& lengths, int64_t run, const Shape& shape, bool wraps,
                   Random& random) {
  Array indices(random.one_in(2) ? WINNOW_INT64 : random.pick(kIntegerTypes), shape);
  const int64_t largest = largest_integer(indices.dtype());
  const bool has_negatives = wraps && reference::is_signed_integer(indices.dtype());
  const int64_t count = indices.count();
  for (int64_t i = 0; i < count; ++i) {
    const int64_t length = std::clamp<int64_t>(lengths[i / run % lengths.size()], 1, largest);
    indices.set_bits(i, random.between(has_negatives ? -length : 0, length - 1));
  }
  if (count > 0 && random.one_in(12)) {
    indices.set_bits(random.between(0, count - 1),
                     random.pick<int64_t>({lengths[0], -1, -lengths[0] - 1, INT64_MIN}));
  }
  return {indices, random.one_in(4) ? Layout::broadcast : random_layout(random), random};
}

void add_updates(Case& test, const Shape& shape, Random& random) {
  vary_choice(test, "reduction", {"none", "add", "mul", "max", "min"}, random);
  test.inputs.push_back(filled(test.inputs[0].values.dtype(), shape, random));
}

Case with_data(const char* op, int least_rank, int64_t elements, Random& random) {
  const Shape shape =
      random_shape(random, static_cast<int>(random.between(least_rank, 5)), elements);
  return {
      .op = op, .inputs = {filled(random.pick(kAllTypes), shape, random)}, .seed = random.bits()};
}

// Returns the axis, counted from the front.
int give_axis(Case& test, Random& random) {
  const Array& data = test.inputs[0].values;
  const int64_t axis = random.between(-data.rank(), data.rank() - 1);
  if (axis != 0) test.attributes.emplace_back("axis", axis);
  return reference::Lines(data.shape(), axis).axis;
}

Case slices_case(int64_t elements, Random& random) {
  Case test = with_data("Gather", 1, elements, random);
  const Array& data = test.inputs[0].values;
  const int64_t length = data.shape()[give_axis(test, random)];
  const int64_t most = std::max<int64_t>(elements * length / (data.count() + 1), 2);
  const Shape shape = random_shape(random, static_cast<int>(random.between(0, 3)), most);
  test.inputs.push_back(indices_into({length}, 1, shape, true, random));
  return test;
}

Case elements_case(bool scatters, int64_t elements, Random& random) {
  Case test = with_data(scatters ? "ScatterElements" : "GatherElements", 1, elements, random);
  Shape shape = test.inputs[0].values.shape();
  const int axis = give_axis(test, random);
  const int64_t length = shape[axis];
  for (int64_t& extent : shape) {
    if (extent > 0 && random.one_in(4)) extent = random.between(1, extent);
  }
  shape[axis] = random.between(1, 2 * length + 1);
  test.inputs.push_back(indices_into({length}, 1, shape, true, random));
  if (scatters) add_updates(test, shape, random);
  return test;
}

Case coordinates_case(bool scatters, int64_t elements, Random& random) {
  Case test = with_data(scatters ? "ScatterND" : "GatherND", 0, elements, random);
  const Shape data = test.inputs[0].values.shape();
  const int64_t batch = scatters ? 0 : random.between(0, std::ssize(data) / 2);
  if (batch > 0) test.attributes.emplace_back("batch_dims", batch);
  const auto slice = data.begin() + random.between(batch, std::ssize(data));
  const Shape lengths(data.begin() + batch, slice);
  Shape shape =
      random_shape(random, static_cast<int>(random.between(0, 2)), reference::product(lengths) + 3);
  shape.insert(shape.begin(), data.begin(), data.begin() + batch);
  shape.push_back(std::ssize(lengths));
  test.inputs.push_back(indices_into(lengths, 1, shape, true, random));
  shape.pop_back();
  shape.insert(shape.end(), slice, data.end());
  if (scatters) add_updates(test, shape, random);
  return test;
}

Case ravel_case(int64_t elements, Random& random) {
  Shape dims(random.up_to(4));
  for (int64_t& length : dims) length = random.size_between(1, 50'000);
  Shape shape = random_shape(random, static_cast<int>(random.between(0, 3)), elements);
  const int64_t count = reference::product(shape);
  shape.insert(shape.begin(), std::ssize(dims));
  Case test{.op = "RavelIndex",
            .inputs = {indices_into(dims, count, shape, false, random)},
            .seed = random.bits()};
  give_list(test, "dims", 1, dims, random);
  return test;
}

// Many small cases, and a few with several tiles.
void check_sizes(const std::function<Case(int64_t, Random&)>& make) {
  Random random;
  for (int i = random.scaled(400); i > 0; --i) check(make(random.size_between(4, 3000), random));
  for (int i = random.scaled(12); i > 0; --i) check(make(100'000, random));
}

TEST_SUITE_BEGIN("Gather");

TEST_CASE("Gather: random problems") { check_sizes(slices_case); }
TEST_CASE("RavelIndex: random problems") { check_sizes(ravel_case); }

TEST_CASE("GatherElements and ScatterElements: random problems") {
  for (const bool scatters : {false, true}) {
    check_sizes(
        [&](int64_t size, Random& random) { return elements_case(scatters, size, random); });
  }
}

TEST_CASE("GatherND and ScatterND: random problems") {
  for (const bool scatters : {false, true}) {
    check_sizes(
        [&](int64_t size, Random& random) { return coordinates_case(scatters, size, random); });
  }
}

TEST_CASE("Gather and ScatterND: rows of every size") {
  Random random;
  Shape sizes = {65'535, 65'536, 65'537, 65'539};
  for (int64_t size = 1; size <= 70; ++size) sizes.push_back(size);
  for (const int64_t size : sizes) {
    const auto rows = [&] { return patterned(WINNOW_UINT8, {3, size}, -1, 0, random); };
    check({"Gather", {}, {rows(), int64s({4}, {2, 0, -1, 1})}});
    check({"ScatterND", {}, {rows(), int64s({3, 1}, {2, 0, -1}), rows()}});
  }
}

TEST_CASE("Scatter: threads keep the order of updates") {
  Random random;
  for (const Shape& shape : {Shape{7, 40'000, 1}, Shape{1, 300, 900}, Shape{3, 700, 130}}) {
    Array indices(WINNOW_INT32, shape);
    Array updates(WINNOW_FLOAT32, shape);
    for (int64_t i = 0, count = indices.count(); i < count; ++i) {
      indices.set_bits(i, random.up_to(99));
      updates.set_bits(i, reference::from_double(WINNOW_FLOAT32, random.fraction()));
    }
    const Array data = counting({shape[0], 100, shape[2]});
    for (const char* reduction : {"none", "add"}) {
      check({"ScatterElements", {{"axis", 1}, {"reduction", reduction}}, {data, indices, updates}});
    }
    check({"GatherElements", {{"axis", 1}}, {data, indices}});
  }
}

TEST_CASE("Gather: known answers") {
  const Array data = counting({2, 3});
  check_gives({"Gather", {{"axis", 1}}, {data, int64s({}, {-1})}}, {float32s({2}, {2, 5})});
  check_gives({"Gather", {}, {counting({}), int64s({2}, {0, -1})}}, {float32s({2}, {0, 0})});
  check_gives({"GatherElements", {}, {data, int32s({1, 2}, {1, 0})}}, {float32s({1, 2}, {3, 1})});
  check_gives({"GatherND", {{"batch_dims", 1}}, {data, int64s({2, 1}, {2, 0})}},
              {float32s({2}, {2, 3})});
  check_gives(
      {"RavelIndex", {{"dims", {7, 600}}}, {integers(WINNOW_UINT8, {2, 2}, {3, 6, 4, 255})}},
      {int64s({2}, {1804, 3855})});
}

TEST_CASE("Scatter: known answers") {
  const auto gives = [](const char* reduction, const std::vector<double>& expected) {
    check_gives({"ScatterElements",
                 {{"reduction", reduction}},
                 {float32s({3}, {2, 0.0, 1}), int64s({5}, {0, -3, 1, 2, 2}),
                  float32s({5}, {5, 3, -0.0, kNan, 7})}},
                {float32s({3}, expected)});
  };
  gives("none", {3, -0.0, 7});
  gives("add", {10, 0.0, kNan});
  gives("mul", {30, -0.0, kNan});
  gives("max", {5, 0.0, kNan});
  gives("min", {2, 0.0, kNan});
}

TEST_CASE("Gather and Scatter: the first index out of range is named") {
  check_refused({"Gather", {}, {float32s({3}, {10, 20, 30}), int64s({1}, {3})}}, kInvalid,
                {"indices[0] = 3", "3 elements of axis 0"});
  check_refused({"Gather", {{"axis", 1}}, {counting({0, 3}), int64s({}, {-4})}}, kInvalid,
                {"indices = -4", "axis 1"});
  check_refused({"Gather", {}, {counting({3}), integers(WINNOW_UINT64, {1}, {-1})}}, kInvalid,
                {"18446744073709551615"});
  check_refused({"ScatterND", {}, {counting({5, 2}), int64s({1, 2}, {4, 2}), counting({1})}},
                kInvalid, {"indices[0, 1] = 2", "2 elements of axis 1"});
  check_refused({"RavelIndex", {{"dims", {7, 6}}}, {int64s({2, 1}, {3, -1})}}, kInvalid,
                {"coordinates[1, 0] = -1", "6 elements of axis 1"});
  Array indices(WINNOW_INT32, {4, 50'000});
  indices.set_bits(70'000, 9);
  indices.set_bits(199'999, 8);
  check_refused({"GatherElements", {{"axis", 1}}, {counting({4, 5}), indices}}, kInvalid,
                {"indices[1, 20000] = 9"});
}

TEST_CASE("Gather and Scatter: shapes that don't agree are refused") {
  const Array data = counting({2, 3});
  const auto zeros = [](const Shape& shape) { return Array(WINNOW_INT64, shape); };
  check_refused({"GatherElements", {}, {data, zeros({2})}}, kInvalid, {"[2]", "[2, 3]", "ranks"});
  check_refused({"GatherElements", {}, {data, zeros({2, 4})}}, kInvalid, {"[2, 4]", "longer"});
  check_refused({"GatherND", {}, {data, zeros({})}}, kInvalid, {"last axis"});
  check_refused({"GatherND", {}, {data, zeros({3})}}, kInvalid, {"more coordinates"});
  check_refused({"GatherND", {{"batch_dims", 1}}, {data, zeros({3, 1})}}, kInvalid, {"batch"});
  check_refused({"GatherND", {{"batch_dims", 2}}, {data, zeros({2, 1})}}, kInvalid,
                {"batch_dims = 2"});
  check_refused({"ScatterND", {}, {data, zeros({4, 1}), counting({4, 2})}}, kInvalid,
                {"updates", "[4, 2]", "[4, 3]"});
  check_refused({"RavelIndex", {{"dims", {7, 6}}}, {zeros({3, 2})}}, kInvalid,
                {"[3, 2]", "[7, 6]"});
  check_refused({"Gather", {}, {counting(Shape(8, 1)), zeros({1, 1})}}, WINNOW_LIMIT_EXCEEDED,
                {"rank"});
}

TEST_SUITE_END();

}  // namespace
}  // namespace winnow::test
