#include "support/calls.hpp"

namespace winnow::test {

std::vector<winnow_tensor> tensors_of(const Arrays& arrays) {
  std::vector<winnow_tensor> tensors;
  for (const Array& array : arrays) tensors.push_back(array.tensor());
  return tensors;
}

Arrays run(Session& session, const Arrays& inputs, const winnow_run_options& options) {
  std::vector<winnow_output> outputs(session.info().output_count);
  run_into(session, tensors_of(inputs), outputs, options);
  Arrays copies;
  for (const winnow_output& output : outputs) copies.emplace_back(output.tensor);
  return copies;
}

void run_into(Session& session, const std::vector<winnow_tensor>& inputs,
              std::vector<winnow_output>& outputs, const winnow_run_options& options) {
  checked(winnow_session_run, session.get(), inputs.data(), inputs.size(), outputs.data(),
          outputs.size(), &options);
}

Texts inferred(Session& session, const std::vector<winnow_tensor>& inputs) {
  std::vector<winnow_tensor> outputs(session.info().output_count);
  checked(winnow_session_infer_shapes, session.get(), inputs.data(), inputs.size(), outputs.data(),
          outputs.size());
  Texts texts;
  for (const winnow_tensor& output : outputs) {
    CHECK(output.data == nullptr);
    const bool known = output.rank != WINNOW_UNKNOWN;
    texts.push_back(std::string(winnow_dtype_name(output.dtype)) + " " +
                    (known ? describe(Shape(output.shape, output.shape + output.rank)) : "?"));
  }
  return texts;
}

Builder peaks_builder(const Context& context) {
  const Array grid = int64s({2}, {100, 3});
  Builder builder(context);
  builder.add_input("map", WINNOW_FLOAT32, {WINNOW_UNKNOWN, 3})
      .add_constant("grid", Tensor(grid.tensor()))
      .add_node("Reshape", {"map"}, {"flat"}, {{"shape", -1}})
      .add_node("TopK", {"flat"}, {"peaks", "places"}, {{"k", 2}, {"nan", "ignore"}}, "best")
      .add_node("UnravelIndex", {"places", "grid"}, {"where"})
      .add_output("peaks")
      .add_output("where");
  return builder;
}

Array peaks_input() { return float32s({2, 3}, {0.5, 2.25, kNan, 9, 0.125, 3}); }

Arrays peaks_outputs() { return {float32s({2}, {9, 3}), int64s({2, 2}, {1, 1, 0, 2})}; }

std::vector<uint8_t> bytes_of(const Graph& graph) {
  const auto* bytes = static_cast<const uint8_t*>(graph.info().bytes);
  return {bytes, bytes + graph.info().byte_count};
}

}  // namespace winnow::test

doctest::String doctest::StringMaker<winnow::test::Array>::convert(
    const winnow::test::Array& array) {
  return winnow::test::describe(array).c_str();
}
