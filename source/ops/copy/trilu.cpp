// Trilu, as in ONNX.
#include "kernels/layout/strided_copy.hpp"
#include "ops/arguments.hpp"
#include "parallel/polling.hpp"

namespace winnow::internal {
namespace {

enum Input : size_t { kX, kDiagonal };

class Trilu final : public Execution {
 public:
  explicit Trilu(const schema::Trilu& attributes) : keeps_upper_(attributes.upper()) {}

  void resize(Call& call) override {
    const Tensor& x = call.input(kX);
    if (x.rank() < 2) {
      reject("x must have at least two axes, but has the shape %s", describe(x.shape).c_str());
    }
    if (call.has_input(kDiagonal)) single_value(call.input(kDiagonal), "k");
    call.set_output(0, x.dtype, x.shape);
  }

  void execute(Call& call) override {
    const Tensor& x = call.input(kX);
    const int64_t rows = x.shape[x.rank() - 2];
    const int64_t columns = x.shape[x.rank() - 1];
    const Tensor& k = call.input(kDiagonal);
    const int64_t diagonal =
        call.has_input(kDiagonal) ? std::clamp(load_integer(k.dtype, k.data), -rows, columns) : 0;
    std::byte* output = call.output(0);
    copy_dense(x, output, call.executor());
    Progress progress(call.executor());
    for (int64_t row = 0, count = x.count() / columns; row < count; ++row) {
      const int64_t edge =
          std::clamp<int64_t>(row % rows + diagonal + (keeps_upper_ ? 0 : 1), 0, columns);
      const int64_t first = keeps_upper_ ? 0 : edge;
      for (const auto [begin, end] :
           Stretches(first, keeps_upper_ ? edge : columns, call.executor())) {
        std::memset(output + (row * columns + begin) * x.item_size(), 0,
                    static_cast<size_t>((end - begin) * x.item_size()));
      }
      progress.advance(columns);
    }
  }

 private:
  bool keeps_upper_;
};

constexpr winnow_port kInputs[] = {{"x"}, {"k", WINNOW_PORT_OPTIONAL, kIntegerTypes}};
constexpr winnow_port kOutputs[] = {{"y"}};

}  // namespace

template <>
BuiltIn define<schema::Trilu>() {
  return built_in<schema::Trilu, Trilu>(kInputs, kOutputs);
}

}  // namespace winnow::internal
