// Where results go: lent memory, the caller's buffers, and the caller's callback.
#include "support/custom_op.hpp"

namespace winnow::test {
namespace {

constexpr winnow_status kInvalid = WINNOW_INVALID_ARGUMENT;

// The caller's side of allocate_output.
struct Supplier {
  winnow_run_options options() {
    const auto allocate = [](void* self, size_t index, const winnow_tensor* tensor, size_t size) {
      auto& supplier = *static_cast<Supplier*>(self);
      supplier.requests.push_back(std::to_string(index) + " " + winnow_dtype_name(tensor->dtype) +
                                  " " +
                                  describe(Shape(tensor->shape, tensor->shape + tensor->rank)) +
                                  " " + std::to_string(size));
      void* memory = supplier.buffers.emplace_back(size).data();
      return supplier.gives_null ? nullptr : memory;
    };
    return {.allocate_output = allocate, .allocate_output_user_data = this};
  }

  bool gives_null = false;
  Texts requests;
  std::vector<GuardedBuffer> buffers;
};

struct Peaks {
  const Context context{1};
  Session session{context, peaks_builder(context).build()};
  const Array map = peaks_input();
  const Arrays expected = peaks_outputs();
  std::vector<winnow_output> outputs{2};
};

TEST_SUITE_BEGIN("runtime");

TEST_CASE_FIXTURE(Peaks, "one output in the caller's buffer, and one lent") {
  const GuardedBuffer buffer(8, 4);
  outputs[0] = {buffer.data(), buffer.size()};
  run_into(session, {map.tensor()}, outputs);
  CHECK(outputs[0].tensor.data == buffer.data());
  CHECK(outputs[1].buffer == nullptr);
  CHECK(Arrays{Array(outputs[0].tensor), Array(outputs[1].tensor)} == expected);
  CHECK(buffer.guards_intact());

  // The next run must not write to the buffer of this one.
  run(session, {counting({2, 3})});
  CHECK(Array({buffer.data(), WINNOW_FLOAT32, 1, Shape{2}.data()}) == expected[0]);
}

TEST_CASE_FIXTURE(Peaks, "buffers that are too small learn what is needed") {
  const GuardedBuffer peaks(7);
  const GuardedBuffer where(31);
  outputs = {{peaks.data(), peaks.size()}, {where.data(), where.size()}};
  CHECK_FAILS(run_into(session, {map.tensor()}, outputs), WINNOW_BUFFER_TOO_SMALL, "'peaks'",
              "8 bytes", "has 7");
  for (size_t i = 0; i < 2; ++i) {
    const winnow_tensor& needed = outputs[i].tensor;
    CHECK(needed.dtype == expected[i].dtype());
    CHECK(Shape(needed.shape, needed.shape + needed.rank) == expected[i].shape());
  }
  CHECK(peaks.guards_intact());
  CHECK(where.guards_intact());
  CHECK(run(session, {map}) == expected);
}

TEST_CASE_FIXTURE(Peaks, "a misaligned buffer is refused") {
  const GuardedBuffer buffer(32, 4);
  outputs[1] = {buffer.data(), buffer.size()};
  CHECK_FAILS(run_into(session, {map.tensor()}, outputs), kInvalid, "'where'", "aligned");
}

TEST_CASE_FIXTURE(Peaks, "the callback supplies each output that has no buffer") {
  Supplier supplier;
  CHECK(run(session, {map}, supplier.options()) == expected);
  CHECK(supplier.requests == Texts{"0 float32 [2] 8", "1 int64 [2, 2] 32"});

  float peaks[2];
  outputs[0] = {peaks, sizeof peaks};
  run_into(session, {map.tensor()}, outputs, supplier.options());
  REQUIRE(supplier.requests.size() == 3);
  CHECK(outputs[1].tensor.data == supplier.buffers[2].data());
  for (const GuardedBuffer& buffer : supplier.buffers) CHECK(buffer.guards_intact());

  supplier.gives_null = true;
  CHECK_FAILS(run(session, {map}, supplier.options()), WINNOW_OUT_OF_MEMORY, "'peaks'", "8 bytes");
  CHECK(run(session, {map}) == expected);
}

TEST_CASE("the callback learns a shape that the data decides, and may give null for no bytes") {
  CustomOp positives = positives_op();
  const Context context(1);
  positives.register_in(context);
  Session session = Session::for_op(context, positives.type);
  Supplier supplier;
  CHECK(run(session, {counting({3})}, supplier.options()) == Arrays{int64s({2}, {1, 2})});
  supplier.gives_null = true;
  CHECK(run(session, {counting({1})}, supplier.options()) == Arrays{int64s({0}, {})});
  CHECK(supplier.requests == Texts{"0 int64 [2] 16", "0 int64 [0] 0"});
}

TEST_CASE("an output is a dense copy even if it is an input or a view of one") {
  const Context context(1);
  Builder builder(context);
  builder.add_input("x").add_node("Reshape", {"x"}, {"y"}, {{"shape", {1, 3}}});
  Session session(context, builder.add_output("x").add_output("y").build());
  for (const int64_t stride : {1, 2}) {
    float x[] = {0, 1, 2, 1, 4};
    const std::vector<Tensor>& results = session.run({Tensor(x, {3}, {stride})});
    x[0] = 99;
    const std::vector<double> values = {0, 1.0 * stride, 2.0 * stride};
    CHECK(Array(results[0].get()) == float32s({3}, values));
    CHECK(Array(results[1].get()) == float32s({1, 3}, values));
  }
}

TEST_CASE("an output may touch an input or another output, but not overlap it") {
  const Context context(1);
  Session session = Session::for_op(context, "TopK", {{"k", 2}, {"index_type", "int32"}});
  const int64_t length = 3;
  // The input spans the places 4 to 8, forwards or backwards.
  for (const int64_t stride : {2, -2}) {
    for (int start = 0; start <= 10; ++start) {
      INFO("stride ", stride, ", output at ", start);
      std::vector<int32_t> memory = {0, 0, 0, 0, 7, 0, 9, 0, 8, 0, 0, 0};
      const std::vector<int32_t> before = memory;
      const winnow_tensor x{&memory[stride > 0 ? 4 : 8], WINNOW_INT32, 1, &length, &stride};
      std::vector<winnow_output> outputs = {{}, {&memory[start], 8}};
      if (start <= 2 || start >= 9) {
        run_into(session, {x}, outputs);
        CHECK(memory[start] == 1);
      } else {
        CHECK_FAILS(run_into(session, {x}, outputs), kInvalid, "'indices' overlaps input 'x'");
        CHECK(memory == before);
      }
    }
  }

  const Array x = counting({3});
  int32_t shared[4];
  std::vector<winnow_output> outputs = {{shared, 16}, {shared + 1, 8}};
  CHECK_FAILS(run_into(session, {x.tensor()}, outputs), kInvalid, "overlaps output");
  outputs[1].buffer = shared + 2;
  CHECK_NOTHROW(run_into(session, {x.tensor()}, outputs));
}

TEST_CASE("a session refuses the memory that it lent as an input") {
  const Context context(1);
  // The second run needs a larger output, so the lent memory would be freed while it is read.
  Session session = Session::for_op(context, "OneHot", {{"depth", 50}});
  const Array index = int64s({}, {1});
  const Tensor lent = session.run({Tensor(index.tensor())})[0];
  CHECK_FAILS(session.run({lent}), kInvalid, "overlaps input");
}

TEST_SUITE_END();

}  // namespace
}  // namespace winnow::test
