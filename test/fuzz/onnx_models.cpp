// Importing an ONNX model, whole and cut, and running the result.
#include "fuzz/any_graph.hpp"
#include "importer.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace winnow::test;
  using winnow::from_onnx::ImportOptions;
  const std::filesystem::path folder = WINNOW_EXTERNAL_DATA_FOLDER;
  for (const ImportOptions& options :
       {ImportOptions{folder}, ImportOptions{folder, {}, true, "head.data"},
        ImportOptions{folder, {"cut"}, false, "head.data"}}) {
    try {
      run_any_graph(
          import_model(fuzzing_context(), std::as_bytes(std::span(data, size)), options).tail);
    } catch (const winnow::Error& error) {
      expect_refusal(error);
    }
  }
  return 0;
}
