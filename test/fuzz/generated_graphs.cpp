// Valid graphs with hostile shapes and attributes, compared with the references.
#include "generated/graph_case.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  winnow::test::try_chosen_graph({data, size});
  return 0;
}
