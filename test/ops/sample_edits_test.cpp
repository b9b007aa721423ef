// Sample with settings for each row, penalties, biases and a bitmask, and its outputs on request.
#include <cmath>

#include "reference/sampling.hpp"
#include "support/calls.hpp"
#include "support/sweeps.hpp"

namespace winnow::test {
namespace {

constexpr winnow_status kInvalid = WINNOW_INVALID_ARGUMENT;
constexpr size_t kAllOutputs = 9;
enum Port : size_t {
  kUniform = 1,
  kTemperature,
  kTopK,
  kHistory = 9,
  kBiasTokens,
  kBiasValues,
  kAllowed
};

Case with_inputs(const Attributes& attributes, const Array& logits,
                 const std::vector<std::pair<size_t, Array>>& others) {
  Shape rows = logits.shape();
  rows.pop_back();
  Case test{"Sample", attributes, {logits, Array(WINNOW_FLOAT32, rows)}};
  test.inputs.resize(kAllowed + 1);
  for (const auto& [port, array] : others) test.inputs[port] = array;
  test.tolerance = Tolerance{1e-4, 1e-5};
  test.output_count = kAllOutputs;
  return test;
}

Arrays values_of(const Case& test) {
  Arrays values;
  for (const Input& input : test.inputs) values.push_back(input.values);
  return values;
}

template <class Draw>
Array drawn_array(winnow_dtype dtype, const Shape& shape, const Draw& draw) {
  Array array(dtype, shape);
  for (int64_t i = 0, count = array.count(); i < count; ++i) {
    const double value = draw();
    array.set_bits(i, reference::is_float(dtype)
                          ? reference::from_double(dtype, value)
                          : reference::from_integer(dtype, static_cast<int64_t>(value)));
  }
  return array;
}

// Token 0 is always allowed, and no list names it, so that every row has a token.
Case random_case(int64_t rows, int64_t length, Random& random) {
  const auto between = [&](int64_t least, int64_t most) {
    return [&random, least, most] { return static_cast<double>(random.between(least, most)); };
  };
  const auto token = [&] {
    const int64_t pick =
        random.between(0, random.one_in(2) ? length - 1 : std::min<int64_t>(length - 1, 9));
    return static_cast<double>(pick == 0 ? -1 : pick);
  };
  const auto lists = [&](int64_t count) {
    return random.one_in(3) ? Shape{count} : Shape{rows, count};
  };
  const winnow_dtype dtype = random.one_in(2)
                                 ? WINNOW_FLOAT32
                                 : random.pick({WINNOW_FLOAT16, WINNOW_BFLOAT16, WINNOW_FLOAT64,
                                                WINNOW_INT8, WINNOW_UINT8, WINNOW_INT16});
  const double step = reference::is_float(dtype) ? 0.125 : 1;
  const auto level = between(dtype == WINNOW_UINT8 ? 0 : -40, random.pick({0, 40, 120}));
  Case test = with_inputs({{"repetition_penalty", random.pick({1.0, 1.25})},
                           {"presence_penalty", random.pick({0.0, 0.5})},
                           {"frequency_penalty", random.pick({0.0, 0.25, -0.0625})},
                           {"top_n", random.between(0, 7)},
                           {"max_survivors", random.between(0, 50)}},
                          drawn_array(dtype, {rows, length}, [&] { return level() * step; }), {});
  if (!reference::is_float(dtype))
    test.attributes.insert(test.attributes.end(), {{"scale", 0.125}, {"zero_point", 3}});
  const auto give = [&](Port port, const Array& array) {
    test.inputs[port] =
        Input(array, random.pick({Layout::dense, Layout::dense, Layout::stepped}), random);
  };
  give(kTemperature, drawn_array(WINNOW_FLOAT32, {rows}, between(0, 2)));
  give(kTopK, drawn_array(WINNOW_INT32, {rows}, [&] {
         return static_cast<double>(random.one_in(4) ? random.between(-1, 0)
                                                     : random.size_between(1, length + 1));
       }));
  if (!random.one_in(3))
    give(kHistory, drawn_array(random.pick({WINNOW_INT32, WINNOW_INT64}),
                               lists(random.between(0, 60)), token));
  if (random.one_in(2)) {
    give(kBiasTokens, drawn_array(WINNOW_INT64, lists(5), token));
    give(kBiasValues, drawn_array(WINNOW_FLOAT32, lists(5), [&] {
           return random.one_in(3) ? -kInfinity : between(-4, 4)();
         }));
  }
  if (random.one_in(2)) {
    const uint64_t rarity = random.pick({1U, 2U, 50U});
    give(kAllowed, drawn_array(WINNOW_UINT32, lists((length + 31) / 32), [&] {
           return static_cast<double>((random.one_in(rarity) ? random.bits() >> 32 : 0) | 1);
         }));
  }
  // The middle of a likely token's share, where rounding can't change the answer.
  std::vector<double> uniform;
  const Arrays inputs = values_of(test);
  for (int64_t row = 0; row < rows; ++row) {
    const std::vector<reference::Chance> chances =
        reference::survivors({test.attributes, inputs}, row);
    const bool takes_second = chances.size() > 1 && chances[1].share > 1e-4 && random.one_in(2);
    uniform.push_back(takes_second ? chances[0].share + chances[1].share / 2
                                   : chances[0].share / 2);
  }
  test.inputs[kUniform] = reals(WINNOW_FLOAT64, {rows}, uniform);
  test.seed = random.bits();
  return test;
}

TEST_SUITE_BEGIN("fused");

TEST_CASE("Sample: every length, with random edits and a setting for each row") {
  Random random;
  for (const int64_t length : edge_sizes(random, 1 << 14)) {
    if (length > 0) check(random_case(random.between(1, 3), length, random));
  }
  check(random_case(48, 5000, random));
}

TEST_CASE("Sample: a token is penalised once for repetition, and for each place by frequency") {
  const Array logits = float32s({3}, {2.6, 2.2, -1});
  const std::pair history{kHistory, int64s({4}, {0, 0, 2, -1})};
  const auto best_is = [&](const Attribute& penalty, int64_t token) {
    check_gives(with_inputs({{"temperature", 0.0}, penalty}, logits, {history}),
                {int64s({}, {token})});
  };
  best_is({"repetition_penalty", 1.3}, 1);
  best_is({"repetition_penalty", 1.15}, 0);
  best_is({"presence_penalty", 0.3}, 0);
  best_is({"frequency_penalty", 0.3}, 1);
}

TEST_CASE("Sample: what is not allowed is never drawn, whatever its logit or its bias") {
  const Array logits = float32s({4}, {kNan, kInfinity, 1, 2});
  for (const int64_t top_k : {0, 1, 2}) {
    check_gives(with_inputs({{"top_k", top_k}}, logits,
                            {{kAllowed, int32s({1}, {0b0110})},
                             {kBiasTokens, int64s({3}, {1, 1, 3})},
                             {kBiasValues, float32s({3}, {-kInfinity, kInfinity, 9})}}),
                {int64s({}, {2}), float32s({}, {1})});
  }
}

TEST_CASE("Sample: a bitmask may have words to spare") {
  check_gives(with_inputs({}, float32s({4}, {4, 3, 2, 1}), {{kAllowed, int32s({3}, {4, -1, -1})}}),
              {int64s({}, {2}), float32s({}, {1})});
}

TEST_CASE("Sample: a bad row can be skipped, with its status") {
  Session session = Session::for_op(Context(1), "Sample", {{"skip_bad_rows", true}},
                                    {"tokens", "status", "survivor_counts"});
  const Case test = with_inputs({}, float32s({5, 2}, {1, -99, kNan, 0, 1, 2, 1, 2, 1, 2}),
                                {{kTemperature, float32s({5}, {1, 1, 1, -1, 1})},
                                 {kAllowed, int32s({5, 1}, {3, 3, 0, 3, 3})},
                                 {kHistory, int64s({5, 1}, {-1, -1, -1, -1, 2})}});
  CHECK(run(session, values_of(test)) == Arrays{int64s({5}, {0, -1, -1, -1, -1}),
                                                int32s({5}, {0, 1, 2, 3, 4}),
                                                int64s({5}, {1, 0, 0, 0, 0})});
}

TEST_CASE("Sample and CtcGreedy have their first release's outputs unless others are named") {
  const Context context(1);
  for (const auto& [op, count] : {std::pair{"Sample", 2U}, std::pair{"CtcGreedy", 3U}}) {
    CHECK(Session::for_op(context, op).info().output_count == count);
    CHECK(context.op(op).output_count == count);
  }
}

TEST_CASE("Sample: a history that grows seldom allocates") {
  GuardedAllocator allocator;
  const Context context(winnow_context_options{.threads = 1, .allocator = allocator.hooks()});
  Session session = Session::for_op(context, "Sample", {{"top_k", 4}});
  const int64_t before = allocator.calls;
  for (int64_t length = 1; length <= 500; ++length)
    run(session,
        values_of(with_inputs({}, counting({2000}), {{kHistory, Array(WINNOW_INT32, {length})}})));
  CHECK(allocator.calls - before < 20);
}

TEST_CASE("Sample: bad lists and settings are refused by name") {
  const auto refused = [](Port port, const Array& array, const Fragments& fragments) {
    check_refused(with_inputs({}, counting({2, 40}), {{port, array}}), kInvalid, fragments);
  };
  refused(kHistory, int64s({2, 1}, {3, 40}), {"history has 40", "row 1", "-1"});
  refused(kHistory, int64s({3, 1}, {0, 0, 0}), {"history", "[2]"});
  refused(kBiasTokens, int64s({1}, {0}), {"bias_values"});
  refused(kAllowed, int32s({2, 1}, {1, 1}), {"allowed", "2 words"});
  refused(kAllowed, Array(WINNOW_INT32, {40}), {"allowed", "2 words", "pack one bit"});
  refused(kAllowed, int32s({2, 2}, {1, 1, 0, 0}), {"row 1", "not allowed", "skip_bad_rows"});
  refused(kHistory, int64s({}, {1}), {"history has the shape []", "a list [n]"});
  check_refused(
      with_inputs({}, counting({1}),
                  {{kBiasTokens, int64s({1}, {0})}, {kBiasValues, float32s({1}, {-kInfinity})}}),
      kInvalid, {"nothing but -inf, once bias_values are added"});
  refused(kTemperature, float32s({2}, {1, -2}), {"temperature = -2", "position 1"});
  refused(kTemperature, float32s({3}, {1, 1, 1}), {"temperature", "[2]"});
  check_refused(with_inputs({{"repetition_penalty", 0.0}}, counting({3}), {}), kInvalid,
                {"repetition_penalty = 0"});
  check_refused(with_inputs({{"scale", 0.5}}, counting({3}), {}), kInvalid, {"for integers"});
}

TEST_SUITE_END();

}  // namespace
}  // namespace winnow::test
