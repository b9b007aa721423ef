// Loading a .wnn file, and running it.
#include "fuzz/any_graph.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace winnow::test;
  // Borrowed, so that a read past the file's end is one past libFuzzer's allocation.
  const winnow_graph_options borrowing{.borrow_bytes = 1};
  try {
    run_any_graph(winnow::Graph(fuzzing_context(), data, size, &borrowing));
  } catch (const winnow::Error& error) {
    expect_refusal(error);
  }
  return 0;
}
