// A session's memory follows what its tensors and its kernels' methods need.
#include <algorithm>
#include <bit>

#include "support/calls.hpp"
#include "support/new_threads.hpp"
#include "support/random.hpp"

namespace winnow::test {
namespace {

constexpr int64_t kMegabyte = 1 << 20;

// A graph of float32 lists whose lengths differ by orders of magnitude. Results of any size live
// for any time, and some are folded. Each list holds one number throughout, which the test tracks.
class ListGraph {
 public:
  ListGraph(const Context& context, int64_t input_length, Random& random) : builder_(context) {
    builder_.add_input("0");
    lists_.push_back({input_length, 1, 0});
    for (int64_t i = random.size_between(3, 120); i > 0; --i) add_node(input_length, random);
    // Whatever nothing has read goes into the one output, so that no node is left out.
    Texts ends;
    for (size_t id = 0, count = lists_.size(); id < count; ++id) {
      if (lists_[id].last_reader == id) ends.push_back(std::to_string(reduce(id)));
    }
    for (const std::string& end : ends) {
      answer_.push_back(lists_[std::stoul(end)].number);
      lists_[std::stoul(end)].last_reader = lists_.size();
    }
    builder_.add_node("Concat", ends, {"y"}, {{"axis", 0}}).add_output("y");
  }

  Graph build() { return builder_.build(); }
  Array answer() const { return float32s({std::ssize(answer_)}, answer_); }

  // Without the input, which is the caller's. A folded result that later runs read is always alive.
  int64_t peak_bytes() const {
    int64_t peak = 0;
    for (size_t step = 1; step <= lists_.size(); ++step) {
      int64_t alive = 0;
      for (size_t id = 1; id < lists_.size(); ++id) {
        const List& list = lists_[id];
        if (list.lasts || (id <= step && step <= list.last_reader)) alive += 4 * list.length;
      }
      peak = std::max(peak, alive);
    }
    return peak;
  }

 private:
  struct List {
    int64_t length;
    double number;
    size_t last_reader;
    bool is_folded = false;
    bool lasts = false;
  };

  size_t add(const char* type, const std::vector<size_t>& inputs, int64_t length, double number,
             const Attributes& attributes = {}) {
    const size_t id = lists_.size();
    Texts names;
    const bool is_folded =
        std::ranges::all_of(inputs, [&](size_t input) { return lists_[input].is_folded; });
    for (const size_t input : inputs) {
      names.push_back(std::to_string(input));
      lists_[input].last_reader = id;
      lists_[input].lasts |= lists_[input].is_folded && !is_folded;
    }
    builder_.add_node(type, names, {std::to_string(id)}, attributes);
    lists_.push_back({length, number, id, is_folded});
    return id;
  }

  size_t reduce(size_t id) { return add("ReduceMax", {id}, 1, lists_[id].number); }

  void add_node(int64_t longest, Random& random) {
    const auto pick = [&] { return lists_.size() - random.size_between(1, std::ssize(lists_)); };
    const size_t id = pick();
    const List list = lists_[id];
    const int64_t length = random.size_between(1, longest);
    switch (random.up_to(4)) {
      case 0:
        add("Neg", {id}, list.length, 0 - list.number);
        break;
      case 1:
        reduce(id);
        break;
      case 2:
        add("Tile", {reduce(id)}, length, list.number, {{"repeats", {length}}});
        break;
      case 3: {
        const float number = 3;
        add("Neg",
            {add("ConstantOfShape", {}, length, number,
                 {{"shape", {length}}, {"value", Tensor(&number, {})}})},
            length, -number);
        break;
      }
      default: {
        const size_t other = reduce(pick());
        add("Max", {id, other}, list.length, std::max(list.number, lists_[other].number));
      }
    }
  }

  Builder builder_;
  std::vector<List> lists_;
  std::vector<double> answer_;
};

// A host allocator without guards, which are slow on megabytes.
struct Meter {
  winnow_allocator hooks() {
    const auto allocate = [](void* self, size_t size, size_t /*alignment*/) {
      auto& meter = *static_cast<Meter*>(self);
      ++meter.calls;
      meter.most = std::max(meter.most, meter.held += static_cast<int64_t>(size));
      return operator new (size, std::align_val_t{64});
    };
    const auto release = [](void* self, void* memory, size_t size) {
      static_cast<Meter*>(self)->held -= static_cast<int64_t>(size);
      operator delete (memory, std::align_val_t{64});
    };
    return {allocate, release, this};
  }

  int64_t calls = 0;
  int64_t held = 0;
  int64_t most = 0;
};

Context context_with(int threads, uint64_t memory_limit = 0) {
  return Context(winnow_context_options{
      .threads = threads, .memory_limit = memory_limit, .parallel_for = new_threads()});
}

Array int32s_from(const Shape& shape, const std::function<int64_t(int64_t)>& number_at) {
  Array x(WINNOW_INT32, shape);
  for (int64_t i = 0, count = x.count(); i < count; ++i) x.set_bits(i, number_at(i) & UINT32_MAX);
  return x;
}

int64_t scattered(int64_t i) { return i * 2'654'435'761; }

TEST_SUITE_BEGIN("memory");

TEST_CASE(
    "a session owns at most twice the peak of its live tensors, and a warm run allocates nothing") {
  Random random;
  for (int i = 1 + random.scaled(60); i > 0; --i) {
    INFO("graph ", i, ": ", rerun_command());
    Meter meter;
    const Context context(winnow_context_options{.threads = 1, .allocator = meter.hooks()});
    const int64_t length = random.pick({300'000, 1'000'000});
    ListGraph graph(context, length, random);
    Session session(context, graph.build());
    const int64_t set_up = meter.most = meter.held;
    const float one = 1;
    const std::vector<Tensor> inputs = {Tensor(&one, {length}, {0})};
    int64_t calls = 0;
    for (int round = 0; round < 3; ++round) {
      REQUIRE(first_difference(session.run(inputs)[0].get(), graph.answer()) == "");
      if (round == 0) calls = meter.calls;
    }
    CHECK(meter.calls == calls);
    // The slack is scratch.
    CHECK(meter.most - set_up <= 2 * graph.peak_bytes() + 200'000);
  }
}

TEST_CASE("a long-lived scalar does not inherit the memory of a large tensor") {
  constexpr int64_t kPixels = 100'000;
  const Context context = context_with(1, 10 * kPixels);
  Builder builder(context);
  builder.add_input("labels");
  Texts shares;
  for (int32_t label = 0; label < 150; ++label) {
    const std::string name = std::to_string(label);
    builder.add_constant(name, Tensor(&label, {}));
    builder.add_node("Equal", {"labels", name}, {"is" + name});
    builder.add_node("Cast", {"is" + name}, {"real" + name}, {{"to", "float32"}});
    builder.add_node("ReduceSum", {"real" + name}, {shares.emplace_back("count" + name)});
  }
  builder.add_node("Concat", shares, {"y"}, {{"axis", 0}}).add_output("y");
  Session session(context, builder.build());
  const Array labels = int32s_from({kPixels}, [](int64_t i) { return i % 100; });
  std::vector<double> counts(150);
  std::fill_n(counts.begin(), 100, kPixels / 100);
  CHECK(run(session, {labels})[0] == float32s({150}, counts));
  CHECK(session.info().memory_bytes < 6 * kPixels);

  // The refusal names a tensor of the session's, though the input is as large.
  CHECK_FAILS(run(session, {Array(WINNOW_INT32, {3 * kPixels})}), WINNOW_LIMIT_EXCEEDED, "'real",
              "raise the memory limit");
}

TEST_CASE("of very many large folded results, the later ones are computed in every run") {
  const Context context(1);
  Builder builder(context);
  builder.add_input("0");
  for (int i = 1; i <= 30; ++i) {
    const std::string name = std::to_string(i);
    const auto number = static_cast<float>(i);
    builder.add_node("ConstantOfShape", {}, {"full" + name},
                     {{"shape", {kMegabyte}}, {"value", Tensor(&number, {})}});
    builder.add_node("Neg", {"full" + name}, {"negated" + name});
    builder.add_node("Identity", {"negated" + name}, {"view" + name});
    builder.add_node("Sub", {std::to_string(i - 1), "view" + name}, {"sum" + name});
    builder.add_node("ReduceMin", {"sum" + name}, {name});
  }
  Session session(context, builder.add_output("30").build());
  for (const double start : {0, 1, 2}) {
    CHECK(run(session, {float32s({}, {start})})[0] == float32s({1}, {start + 15 * 31}));
  }
  CHECK(session.info().memory_bytes < 80 * kMegabyte);
}

TEST_CASE("folded results that only lead to another are not kept, and follow a change of shape") {
  const Context context(1);
  Builder builder(context);
  builder.add_input("x").add_node("Shape", {"x"}, {"shape"});
  const float one = 1;
  builder.add_constant("one", Tensor(&one, {})).add_node("ConstantOfShape", {"shape"}, {"0"});
  for (int i = 0; i < 50; ++i) {
    builder.add_node("Add", {std::to_string(i), "one"}, {std::to_string(i + 1)});
  }
  builder.add_node("Add", {"x", "50"}, {"sum"}).add_node("ReduceMax", {"sum"}, {"y"});
  Session session(context, builder.add_output("y").build());
  for (const int64_t length : {10'000, 10'000, 7, 5000, 10'000}) {
    CHECK(run(session, {counting({length})})[0] == float32s({1}, {49.0 + length}));
  }
  CHECK(session.info().memory_bytes < 4 * 4 * 10'000);
}

TEST_CASE(
    "a Reshape that copies ends its input's life, and the input may then be one it could view") {
  const Context context(1);
  Builder builder(context);
  builder.add_input("x").add_node("Neg", {"x"}, {"0"}).add_node("Shape", {"x"}, {"shape"});
  for (int i = 0; i < 40; ++i) {
    const std::string name = std::to_string(i);
    builder.add_node("Transpose", {name}, {"turned" + name});
    builder.add_node("Reshape", {"turned" + name}, {"flat" + name}, {{"shape", {-1}}});
    builder.add_node("Reshape", {"flat" + name, "shape"}, {std::to_string(i + 1)});
  }
  builder.add_node("Abs", {"x"}, {"other"}).add_node("Sub", {"other", "40"}, {"y"});
  Session session(context, builder.add_output("y").build());
  for (const Shape& shape : {Shape{100, 100}, Shape{1, 10'000}, Shape{100, 100}}) {
    const Array y = run(session, {counting(shape)})[0];
    CHECK(y.bits(9999) == float32s({}, {19'998}).bits(0));
    CHECK(y.bits(1) == float32s({}, {2}).bits(0));
    CHECK(session.info().memory_bytes < 5 * 4 * 10'000);
  }
}

TEST_CASE("a long graph is laid out as tightly as a short one") {
  const Context context(1);
  Builder builder(context);
  builder.add_input("0");
  Texts parts;
  for (int i = 0; i < 3000; ++i) {
    builder.add_node("Neg", {std::to_string(i)}, {std::to_string(i + 1)});
    builder.add_node("ReduceMax", {std::to_string(i + 1)},
                     {parts.emplace_back("part" + std::to_string(i))}, {{"axes", {0}}});
  }
  Session session(context,
                  builder.add_node("Concat", parts, {"y"}, {{"axis", 0}}).add_output("y").build());
  const Array x = counting({100, 32});
  const Array y = run(session, {x})[0];
  CHECK(run(session, {x})[0] == y);
  CHECK(y.bits(2999 * 32) == x.bits(99 * 32));
  CHECK(session.info().memory_bytes < 2 * (3000 + 100) * 32 * 4 + 20'000);
}

TEST_CASE("scratch is that of the method which the data and the settings choose") {
  constexpr int64_t kLength = 1 << 20;
  const Context context = context_with(4);
  const auto memory_of = [&](const char* op, const Attributes& attributes, const Arrays& inputs) {
    Session session =
        Session::for_op(context, op, attributes, {op[0] == 'S' ? "tokens" : "values"});
    run(session, inputs);
    return session.info().memory_bytes;
  };
  const Array labels = int32s_from({4, kLength}, [](int64_t i) { return i % 150; });
  CHECK(memory_of("Unique", {}, {labels}) < 10'000);
  CHECK(memory_of("Unique", {{"sorted", false}}, {labels}) < 10'000);
  // Labels that lie far apart, as those of floats do, are hashed.
  Array spread = labels;
  spread.set_bits(kLength, INT32_MAX);
  CHECK(memory_of("Unique", {}, {spread}) < kMegabyte);
  Array reals(WINNOW_FLOAT32, labels.shape());
  for (int64_t i = 0; i < 4 * kLength; ++i)
    reals.set_bits(i, std::bit_cast<uint32_t>(static_cast<float>(i % 150)));
  CHECK(memory_of("Unique", {{"sorted", false}}, {reals}) < kMegabyte);
  CHECK(memory_of("Mode", {}, {labels}) < 8 * kMegabyte);
  const Arrays draw = {counting({128'256}), float32s({}, {0.5})};
  CHECK(memory_of("Sample", {{"top_k", 40}}, draw) < 200'000);
  CHECK(memory_of("Sample", {{"temperature", 0}}, draw) < 100'000);
}

TEST_CASE("Mode sorts only the long rows that it cannot count") {
  constexpr int64_t kLength = 200'000;
  const Array x = int32s_from({6, kLength}, [](int64_t i) {
    if (i % kLength == 5 || i % kLength == 77) return int64_t{-3};
    return i / kLength % 2 == 0 ? scattered(i) : 10 + i % kLength;
  });
  for (const int threads : {1, 3, 16}) {
    Session session = Session::for_op(context_with(threads), "Mode");
    CHECK(run(session, {x}) == Arrays{int32s({6}, Shape(6, -3)), int64s({6}, Shape(6, 77))});
  }
}

TEST_CASE("what fits the limit on one thread is not refused on many") {
  const Array x = int32s_from({16, 100'000}, scattered);
  const Array scores = counting({16, 100'000});
  const std::tuple<const char*, Attributes, Arrays> uses[] = {
      {"Mode", {}, {x}},
      {"Sort", {}, {x}},
      {"Median", {}, {x}},
      {"TopK", {{"k", 30'000}}, {x}},
      {"Sample", {}, {scores, Array(WINNOW_FLOAT32, {16})}}};
  for (const auto& use : uses) {
    const std::string op = std::get<0>(use);
    INFO(op);
    Session alone = Session::for_op(context_with(1), op, std::get<1>(use));
    const Arrays expected = run(alone, std::get<2>(use));
    Session session =
        Session::for_op(context_with(16, alone.info().memory_bytes), op, std::get<1>(use));
    for (int round = 0; round < 2; ++round) CHECK(run(session, std::get<2>(use)) == expected);
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace winnow::test
