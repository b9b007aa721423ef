// Graph files that the builder would not write.
#include <algorithm>
#include <cstring>

#include "support/custom_op.hpp"
#include "support/random.hpp"
#include "winnow_generated.h"

namespace winnow::test {
namespace {

using flatbuffers::Offset;
using schema::DType;
using schema::Parameters;

constexpr winnow_status kBadGraph = WINNOW_INVALID_GRAPH;

// A file with the input "x" and the output "y", and whatever a test adds.
class File {
 public:
  File& op(const Texts& inputs, const Texts& outputs, Parameters tag = Parameters::ArgMax) {
    return op_with(inputs, outputs, tag, schema::CreateArgMax(writer).Union());
  }
  File& op_with(const Texts& inputs, const Texts& outputs, Parameters tag, Offset<void> table) {
    const auto input_names = writer.CreateVectorOfStrings(inputs);
    const auto output_names = writer.CreateVectorOfStrings(outputs);
    ops.push_back(schema::CreateOp(writer, 0, tag, table, input_names, output_names));
    return *this;
  }
  // The constant "y".
  File& constant(DType dtype, const Shape& shape, const std::vector<uint8_t>& data,
                 const std::vector<int64_t>& whole = {}, const std::vector<double>& real = {}) {
    constants_.push_back(schema::CreateTensorDirect(writer, "y", dtype, &shape, nullptr, false,
                                                    &data, &whole, &real));
    return *this;
  }
  File& input(const char* name, DType dtype = DType::any, const Shape& shape = {2}) {
    inputs_.push_back(schema::CreateTensorDirect(writer, name, dtype, &shape));
    return *this;
  }

  Graph load(uint32_t version = 1) {
    input("x");
    const std::vector outputs = {schema::CreateTensorDirect(writer, "y")};
    schema::FinishGraphBuffer(
        writer, schema::CreateGraphDirect(writer, version, &inputs_, &constants_, &ops, &outputs));
    return {Context(1), writer.GetBufferPointer(), writer.GetSize()};
  }
  Array result() {
    Session session(Context(1), load());
    return run(session, {counting({2})})[0];
  }

  flatbuffers::FlatBufferBuilder writer;
  std::vector<Offset<schema::Op>> ops;

 private:
  std::vector<Offset<schema::Tensor>> inputs_;
  std::vector<Offset<schema::Tensor>> constants_;
};

// Borrows the bytes from guarded memory, so a read past their end shows. Says whether they ran.
bool load_and_run(const Context& context, const std::vector<uint8_t>& bytes) {
  const GuardedBuffer file(bytes.size());
  std::copy(bytes.begin(), bytes.end(), file.data());
  const winnow_graph_options borrowing{.borrow_bytes = 1};
  const Error error = error_of([&] {
    Session session(context, Graph(context, file.data(), file.size(), &borrowing));
    run(session, {peaks_input()});
  });
  if (error.status() == WINNOW_OK) return true;
  REQUIRE(error.status() <= WINNOW_LIMIT_EXCEEDED);
  REQUIRE(error_mismatch(error, error.status(), {}) == "");
  return false;
}

TEST_SUITE_BEGIN("runtime");

TEST_CASE("file: one with every default left out runs") {
  CHECK(File().op({"x"}, {"y"}).result() == int64s({}, {1}));
}

TEST_CASE("file: a constant has one of three forms") {
  CHECK(File().constant(DType::int16, {2}, {1, 0, 0xfe, 0xff}).result() ==
        integers(WINNOW_INT16, {2}, {1, -2}));
  for (const winnow_dtype dtype : kAllTypes) {
    CHECK(File().constant(static_cast<DType>(dtype), {2}, {}, {1, 0}).result() ==
          integers(dtype, {2}, {1, 0}));
  }
  const std::vector<double> values = {-0.0, 1.5, 0x1p-24, -kInfinity};
  for (const winnow_dtype dtype : kFloatTypes) {
    CHECK(File().constant(static_cast<DType>(dtype), {4}, {}, {}, values).result() ==
          reals(dtype, {4}, values));
  }
}

TEST_CASE("file: a bad constant is refused") {
  CHECK_FAILS(File().constant(DType::int32, {2}, {1, 2, 3, 4}).load(), kBadGraph, "'y'", "needs 8");
  CHECK_FAILS(File().constant(DType::int32, {2}, {}, {1, 2, 3}).load(), kBadGraph, "length 3");
  CHECK_FAILS(File().constant(DType::int32, {2}, {}).load(), kBadGraph, "length 0");
  CHECK_FAILS(File().constant(DType::int8, {1}, {1}, {1}).load(), kBadGraph, "more than one");
  CHECK_FAILS(File().constant(DType::uint8, {1}, {}, {256}).load(), kBadGraph, "256", "uint8");
  CHECK_FAILS(File().constant(DType::int8, {1}, {}, {}, {0.5}).load(), kBadGraph, "reals");
  CHECK_FAILS(File().constant(DType::any, {1}, {1}).load(), kBadGraph, "no dtype");
  CHECK_FAILS(File().constant(DType::int8, {-1}, {1}).load(), kBadGraph, "negative");
  CHECK_FAILS(File().constant(DType::int8, {1LL << 32, 1LL << 32}, {}).load(),
              WINNOW_LIMIT_EXCEEDED, "overflows");
}

TEST_CASE("file: bad references are refused") {
  CHECK_FAILS(File().load(), kBadGraph, "'y'", "not defined");
  CHECK_FAILS(File().op({"z"}, {"y"}).load(), kBadGraph, "ArgMax", "'z'", "not defined");
  CHECK_FAILS(File().op({"y"}, {"y"}).load(), kBadGraph, "'y'", "cycle");
  CHECK_FAILS(File().op({"y"}, {"z"}).op({"z"}, {"y"}).load(), kBadGraph, "'y'", "cycle");
  CHECK_FAILS(File().op({"x"}, {"y", "x"}).load(), kBadGraph, "'x'", "twice");
  CHECK_FAILS(File().op({}, {"y"}).load(), kBadGraph, "x is missing");
  CHECK_FAILS(File().op({"x", "x"}, {"y"}).load(), kBadGraph, "2 inputs");
  CHECK_FAILS(File().op({"x"}, {"y", "a", "b"}).load(), kBadGraph, "3 outputs");
  CHECK_FAILS(File().op({"x"}, {std::string("y\0z", 3)}).load(), kBadGraph, "null character");
  CHECK_FAILS(File().input(nullptr).load(), kBadGraph, "input 0 has no name");
  CHECK_FAILS(File().input("y", DType::any, {-2}).load(), kBadGraph, "'y'", "negative");
  CHECK_FAILS(File().input("y", DType::any, Shape(9, 1)).load(), WINNOW_LIMIT_EXCEEDED, "rank");
}

TEST_CASE("file: what flatbuffers' own verifier passes is refused") {
  CHECK_FAILS(File().input("y", static_cast<DType>(14)).load(), kBadGraph, "dtype", "14");
  CHECK_FAILS(File().op({"x"}, {"y"}, static_cast<Parameters>(255)).load(), kBadGraph, "255");
  CHECK_FAILS(File().op({"x"}, {"y"}, Parameters::NONE).load(), kBadGraph, "op_type");
  CHECK_FAILS(File().op_with({"x"}, {"y"}, Parameters::ArgMax, 0).load(), kBadGraph, "no table");
  File file;
  const auto table = schema::CreateMode(file.writer, 0, false, static_cast<schema::IndexType>(200));
  CHECK_FAILS(file.op_with({"x"}, {"y"}, Parameters::Mode, table.Union()).load(), kBadGraph,
              "index_type", "200");
}

TEST_CASE("file: a custom op can't pose as a built-in one") {
  File file;
  const auto table = schema::CreateCustomDirect(file.writer, "ArgMax");
  CHECK_FAILS(file.op_with({"x"}, {"y"}, Parameters::Custom, table.Union()).result(),
              WINNOW_UNSUPPORTED, "custom operator 'ArgMax'");
}

TEST_CASE("file: a newer format is refused by name") {
  CHECK_FAILS(File().op({"x"}, {"y"}, static_cast<Parameters>(255)).load(77), WINNOW_UNSUPPORTED,
              "format version 77");
  CHECK_FAILS(File().op({"x"}, {"y"}).load(0), kBadGraph, "version 0");
  const std::string json = R"({"inputs": []})";
  CHECK_FAILS(Graph(Context(1), json.data(), json.size()), kBadGraph, "not a Winnow graph");
}

TEST_CASE("file: the limits on size and nodes are named") {
  // The size alone is refused, before any byte is read.
  CHECK_FAILS(Graph(Context(1), "", (size_t{1} << 30) + 1), WINNOW_LIMIT_EXCEEDED, "1 GiB");
  File file;
  for (int i = 0; i <= 65'536; ++i)
    file.op_with({}, {}, Parameters::Mode, schema::CreateMode(file.writer).Union());
  CHECK_FAILS(file.load(), WINNOW_LIMIT_EXCEEDED, "node limit");

  File repetitive;
  repetitive.op({std::string(10'000, 'x')}, {});
  repetitive.ops.resize(10'000, Offset(repetitive.ops[0]));
  CHECK_FAILS(repetitive.load(), WINNOW_LIMIT_EXCEEDED, "times its size");
}

TEST_CASE("file: cut or changed anywhere, it runs or is refused") {
  CustomOp custom{.attributes = {{"text", "", WINNOW_ATTRIBUTE_STRING},
                                 {"list", "", WINNOW_ATTRIBUTE_FLOATS},
                                 {"table", "", WINNOW_ATTRIBUTE_TENSOR}}};
  const Context context(winnow_context_options{.threads = 1, .memory_limit = 1 << 20});
  custom.register_in(context);
  const int16_t table[] = {1, 2};
  Builder builder = peaks_builder(context);
  builder.add_node("OneHot", {"places"}, {"mask"}, {{"depth", 6}, {"axis", 0}})
      .add_node("Mode", {"mask"}, {"vote"}, {{"index_type", "uint8"}, {"keepdims", true}})
      .add_node("ArgMin", {"vote"}, {"least"}, {{"tie", "last"}, {"axis", 0}})
      .add_node(custom.type, {"least"}, {"y"},
                {{"text", "a"}, {"list", {1, 2}}, {"table", Tensor(table, {2})}});
  const std::vector<uint8_t> whole = bytes_of(builder.add_output("y").build());
  REQUIRE(load_and_run(context, whole));

  // Only padding may be missing from a file that runs.
  for (size_t size = 0; size + 8 < whole.size(); ++size) {
    INFO("cut to ", size);
    CHECK(!load_and_run(context, {whole.data(), whole.data() + size}));
  }
  for (size_t at = 0; at < whole.size(); ++at) {
    for (const int change : {1, 4, 0x80, 0xfc, 0x100 - whole[at]}) {
      INFO("byte ", at, " raised by ", change);
      std::vector<uint8_t> bytes = whole;
      bytes[at] = static_cast<uint8_t>(bytes[at] + change);
      load_and_run(context, bytes);
    }
  }
  Random random;
  for (int i = random.scaled(5000); i > 0; --i) {
    INFO("mutation ", i, ": ", rerun_command());
    std::vector<uint8_t> bytes = whole;
    for (int64_t changes = random.between(1, 3); changes > 0; --changes) {
      const auto word = static_cast<uint32_t>(
          random.pick({random.up_to(whole.size()), random.up_to(32), ~random.up_to(32)}));
      std::memcpy(&bytes[random.up_to(bytes.size() / 4 - 1) * 4], &word, sizeof word);
    }
    load_and_run(context, bytes);
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace winnow::test
