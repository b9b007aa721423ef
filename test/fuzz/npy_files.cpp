// Reading a .npy file. What is read must be a tensor that the library takes, and survive being
// written and read again.
#include <algorithm>
#include <cstdlib>

#include "fuzz/any_graph.hpp"
#include "npy.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace npy = winnow::npy;
  npy::Array array;
  try {
    array = npy::parse(std::as_bytes(std::span(data, size)));
  } catch (const std::runtime_error&) {
    return 0;
  }
  static winnow::Session identity =
      winnow::Session::for_op(winnow::test::fuzzing_context(), "Identity");
  const winnow_tensor dense = identity.run({winnow::Tensor(array.view())})[0].get();
  const std::string header = npy::header(dense);
  const std::span header_bytes = std::as_bytes(std::span(header));
  const std::span payload = npy::payload(dense);
  std::vector<std::byte> file(header_bytes.begin(), header_bytes.end());
  file.insert(file.end(), payload.begin(), payload.end());
  const npy::Array again = npy::parse(file);
  if (again.dtype != array.dtype || again.shape != array.shape ||
      !std::ranges::equal(again.bytes, payload)) {
    std::abort();
  }
  return 0;
}
