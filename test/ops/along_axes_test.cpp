// The reductions, CumSum, Softmax and LogSoftmax.
#include "support/calls.hpp"
#include "support/sweeps.hpp"

namespace winnow::test {
namespace {

using reference::is_float;

constexpr winnow_status kInvalid = WINNOW_INVALID_ARGUMENT;
constexpr std::array kOperators = {"ReduceMax", "ReduceMin", "ReduceSum", "ReduceMean",
                                   "CumSum",    "Softmax",   "LogSoftmax"};
constexpr std::array kFolds = {"ReduceProd",      "ReduceL1",     "ReduceL2",
                               "ReduceSumSquare", "ReduceLogSum", "ReduceLogSumExp"};

// Floats are small integers, whose sums are exact in any order.
Array summands(winnow_dtype dtype, const Shape& shape, Random& random) {
  Array x(dtype, shape);
  for (int64_t i = 0, count = x.count(); i < count; ++i) {
    x.set_bits(
        i, is_float(dtype) ? reference::from_integer(dtype, random.between(-9, 9)) : random.bits());
  }
  return x;
}

// Multiples of 2^-10, so that their differences are exact, and now and then special values.
Array logits(winnow_dtype dtype, const Shape& shape, Random& random) {
  Array x(dtype, shape);
  const int64_t spread = random.pick({1, 8, 200}) * int64_t{1024};
  const double special = random.pick({0.0, 0.0, -kInfinity, kInfinity, kNan});
  const uint64_t rarity = random.pick({2, 500});
  for (int64_t i = 0, count = x.count(); i < count; ++i) {
    const double value = static_cast<double>(random.between(-spread, spread)) / 1024;
    x.set_bits(i, reference::from_double(dtype, random.one_in(rarity) ? special : value));
  }
  return x;
}

Case softmax_case(const std::string& op, const Shape& shape, int64_t axis, Random& random) {
  const winnow_dtype dtype = random.one_in(2) ? WINNOW_FLOAT32 : random.pick(kFloatTypes);
  const bool is_double = dtype == WINNOW_FLOAT64;
  Tolerance tolerance = last_places(dtype, is_double ? 1000 : (dtype == WINNOW_FLOAT32 ? 100 : 1));
  if (op == "LogSoftmax") tolerance.absolute += is_double ? 1e-13 : 1e-5;
  if (!is_double) tolerance.absolute += 2e-38;
  const Input x(logits(dtype, shape, random), random_layout(random), random);
  return {op, {{"axis", axis}}, {x}, "", false, random.bits(), tolerance};
}

// Only the reductions take more than the first of the axes.
Case random_case(const std::string& op, const Shape& shape, const Shape& axes, Random& random) {
  const int64_t axis = axes.empty() ? -1 : axes[0];
  if (op.ends_with("Softmax")) return softmax_case(op, shape, axis, random);
  const bool selects = op == "ReduceMax" || op == "ReduceMin";
  winnow_dtype dtype = random.one_in(2) ? WINNOW_FLOAT32 : random.pick(kAllTypes);
  if (dtype == WINNOW_BOOL && !selects) dtype = WINNOW_INT64;
  Case test{.op = op, .seed = random.bits()};
  if (op == "ReduceMean")
    test.tolerance = last_places(dtype, winnow_dtype_size(dtype) == 2 ? 1 : 0);
  test.inputs.emplace_back(selects ? patterned(dtype, shape, axis, random_pattern(random), random)
                                   : summands(dtype, shape, random),
                           random_layout(random), random);
  if (op == "CumSum") {
    give_parameter(test, "axis", 1, axis, random);
    vary_flag(test, "exclusive", random);
    vary_flag(test, "reverse", random);
    return test;
  }
  if (!axes.empty() || random.one_in(2)) give_list(test, "axes", 1, axes, random);
  vary_flag(test, "keepdims", random);
  vary_flag(test, "noop_with_empty_axes", random);
  return test;
}

// Most folds take the reference's own steps, so they give its bits in any layout.
Case fold_case(const std::string& op, const Shape& shape, const Shape& axes, Random& random) {
  const bool is_real = op.starts_with("ReduceLog") || random.one_in(2);
  const winnow_dtype dtype = is_real ? random.pick(kFloatTypes) : random.pick(kIntegerTypes);
  Case test{.op = op, .seed = random.bits(), .tolerance = Tolerance{}};
  if (op == "ReduceLogSumExp" || (op == "ReduceL2" && dtype == WINNOW_FLOAT64)) {
    test.tolerance = last_places(dtype, dtype == WINNOW_FLOAT64 ? 1000 : 1);
    test.tolerance->absolute += 1e-12;
  }
  test.inputs.emplace_back(is_real ? logits(dtype, shape, random) : summands(dtype, shape, random),
                           random_layout(random), random);
  give_list(test, "axes", 1, axes, random);
  vary_flag(test, "keepdims", random);
  vary_flag(test, "noop_with_empty_axes", random);
  return test;
}

TEST_SUITE_BEGIN("along_axes");

TEST_CASE("along random axes, with random ranks and strides") {
  Random random;
  for (int i = random.scaled(1200); i > 0; --i) {
    const auto rank = static_cast<int>(random.between(0, 8));
    Shape axes;
    for (int axis = 0; axis < rank; ++axis) {
      const auto place = axes.begin() + random.between(0, std::ssize(axes));
      if (random.one_in(2)) axes.insert(place, random.one_in(2) ? axis : axis - rank);
    }
    const Shape shape = random_shape(random, rank, random.size_between(1, 10000));
    check(random_case(random.pick(kOperators), shape, axes, random));
  }
}

TEST_CASE("along rows and columns of every length") {
  Random random;
  for (const int64_t size : edge_sizes(random, 1 << 13)) {
    const int64_t other = random.pick({1, 2, 4, 5, size < 300 ? 37 : 3});
    const Shape shape = random.one_in(2) ? Shape{size, other} : Shape{other, size};
    for (const int64_t axis : {0, 1}) {
      check(random_case(kOperators[random.between(2, 6)], shape, {axis}, random));
    }
  }
}

TEST_CASE("folds along random axes, of no elements, and on several threads") {
  Random random;
  for (int i = random.scaled(500); i > 0; --i) {
    const auto rank = static_cast<int>(random.between(0, 6));
    Shape axes;
    for (int axis = 0; axis < rank; ++axis) {
      if (random.one_in(2)) axes.push_back(random.one_in(2) ? axis : axis - rank);
    }
    const Shape shape = random_shape(random, rank, random.size_between(1, 5000));
    check(fold_case(random.pick(kFolds), shape, axes, random));
  }
  for (const char* op : kFolds) {
    check(fold_case(op, {300, 0}, {1}, random));
    check(fold_case(op, {310, 290}, {random.between(0, 1)}, random));
  }
}

TEST_CASE("ReduceLogSumExp and ReduceL2 do not overflow on the way") {
  const Attributes rows = {{"axes", Shape{1}}, {"keepdims", false}};
  const Array x = float32s({3, 2}, {0, 1e30, -kInfinity, -kInfinity, kInfinity, kInfinity});
  check_gives({"ReduceLogSumExp", rows, {x}}, {float32s({3}, {1e30, -kInfinity, kInfinity})});
  check_gives({"ReduceL2", rows, {float32s({1, 2}, {0x3p100, 0x4p100})}},
              {float32s({1}, {0x5p100})});
  Session session = Session::for_op(Context(1), "ReduceL2", rows);
  CHECK(run(session, {reals(WINNOW_FLOAT64, {1, 2}, {0x3p900, 0x4p900})}) ==
        Arrays{reals(WINNOW_FLOAT64, {1}, {0x5p900})});
}

TEST_CASE("sums are accurate, and the same on any number of threads") {
  Random random;
  Array x(WINNOW_FLOAT32, {600'000});
  for (int64_t i = 0; i < 600'000; ++i)
    x.set_bits(i, reference::from_double(WINNOW_FLOAT32, random.fraction()));
  for (const Shape& shape : std::vector<Shape>{{600'000, 1}, {20'000, 30}, {150'000, 4}}) {
    const Array view({x.bytes().data(), WINNOW_FLOAT32, 2, shape.data(), nullptr});
    check({"ReduceSum", {{"axes", Shape{0}}}, {view}, "", true, 0, Tolerance{1e-6}});
  }
  for (const char* op : {"CumSum", "Softmax", "LogSoftmax"}) {
    Case test = random_case(op, {30, 70, 70}, {random.between(0, 2)}, random);
    test.every_pair = true;
    check(test);
  }
}

TEST_CASE("one session along axes with changing inputs") {
  Random random;
  for (const char* op : {"ReduceMax", "ReduceSum", "CumSum"}) {
    std::vector<Case> tests;
    for (int i = 0; i < 12; ++i) {
      const Array x = summands(random.pick(kIntegerTypes), random_shape(random, 3, 3000), random);
      tests.push_back({op, {}, {Input(x, random_layout(random), random), int64s({1}, {i % 3})}});
    }
    check_in_one_session(tests);
  }
}

TEST_CASE("an empty reduction gives its identity") {
  const Attributes rows = {{"axes", Shape{1}}, {"keepdims", false}};
  const Array floats(WINNOW_FLOAT32, {1, 0});
  check_gives({"ReduceMax", rows, {floats}}, {float32s({1}, {-kInfinity})});
  check_gives({"ReduceMin", rows, {floats}}, {float32s({1}, {kInfinity})});
  check_gives({"ReduceSum", rows, {floats}}, {float32s({1}, {0})});
  check_gives({"ReduceMax", rows, {Array(WINNOW_INT32, {1, 0})}}, {int32s({1}, {INT32_MIN})});
  for (const winnow_dtype dtype : kAllTypes) {
    for (int i = 0; i < (dtype == WINNOW_BOOL ? 2 : 4); ++i) {
      check({kOperators[i], rows, {Array(dtype, {3, 0})}, "", false, 0, Tolerance{}});
    }
  }
}

TEST_CASE("ONNX's defaults along axes") {
  const Array x = int32s({2, 2}, {1, 2, -3, -9});
  check_gives({"ReduceSum", {}, {x}}, {int32s({1, 1}, {-9})});
  check_gives({"ReduceMean", {}, {x}}, {int32s({1, 1}, {-2})});
  check_gives({"ReduceMax", {{"noop_with_empty_axes", true}}, {x}}, {x});
  check_gives({"CumSum", {{"axis", 1}, {"exclusive", true}, {"reverse", true}}, {x}},
              {int32s({2, 2}, {2, 0, -9, 0})});
  check_gives({"Softmax", {}, {float32s({1, 3}, {1e4, -kInfinity, 1e4})}},
              {float32s({1, 3}, {0.5, 0, 0.5})});
}

TEST_CASE("bad axes are refused") {
  const Array x = counting({2, 3});
  check_refused({"ReduceSum", {{"axes", {1, -1}}}, {x}}, kInvalid, {"[1, -1]", "twice"});
  check_refused({"ReduceMax", {{"axes", Shape{2}}}, {x}}, kInvalid, {"axis = 2"});
  check_refused({"Softmax", {{"axis", -3}}, {x}}, kInvalid, {"axis = -3"});
  check_refused({"CumSum", {}, {x}}, kInvalid, {"axis is missing"});
}

TEST_SUITE_END();

}  // namespace
}  // namespace winnow::test
