#include "core/stored_tensor.hpp"

#include "core/limits.hpp"

namespace winnow::internal {
namespace {

void check_length(const Tensor& tensor, const char* field, size_t length, int64_t needed) {
  if (static_cast<int64_t>(length) == needed) return;
  reject("%s has length %zu, but %s of shape %s needs %" PRId64, field, length,
         dtype_name(tensor.dtype), describe(tensor.shape).c_str(), needed);
}

void convert(int64_t value, DType dtype, std::byte* target) {
  if (is_float(dtype)) return store_real(static_cast<double>(value), dtype, target);
  if (!holds_integer(dtype, value)) reject("%" PRId64 " is not a %s", value, dtype_name(dtype));
  with_width(element_size(dtype),
             [&]<class Bits>(Bits) { store(static_cast<Bits>(value), target); });
}

void convert(double value, DType dtype, std::byte* target) {
  if (!is_float(dtype)) reject("%s takes integers, not reals", dtype_name(dtype));
  store_real(value, dtype, target);
}

template <class Number>
const std::byte* converted(const char* field, std::span<const Number> numbers, const Tensor& tensor,
                           Pool& pool) {
  check_length(tensor, field, numbers.size(), tensor.count());
  auto* data = static_cast<std::byte*>(pool.bytes(static_cast<size_t>(tensor.byte_size())));
  for (int64_t i = 0; i < std::ssize(numbers); ++i) {
    convert(numbers[static_cast<size_t>(i)], tensor.dtype, data + i * tensor.item_size());
  }
  return data;
}

}  // namespace

Tensor read_constant(const schema::Tensor& stored, Pool& pool) {
  const auto dtype = static_cast<DType>(stored.dtype());
  if (!is_element_type(dtype)) reject("it has no dtype");
  Tensor tensor = dense_tensor(nullptr, dtype, Shape(span_of(stored.shape())));
  const std::span bytes = span_of(stored.data());
  const std::span integers = span_of(stored.integers());
  const std::span reals = span_of(stored.reals());
  if (int{!bytes.empty()} + int{!integers.empty()} + int{!reals.empty()} > 1) {
    reject("it has more than one of data, integers and reals");
  }
  if (!integers.empty()) {
    tensor.data = converted("integers", integers, tensor, pool);
  } else if (!reals.empty()) {
    tensor.data = converted("reals", reals, tensor, pool);
  } else {
    check_length(tensor, "data", bytes.size(), tensor.byte_size());
    // Not every flatbuffers writer honours force_align.
    const bool aligned = reinterpret_cast<uintptr_t>(bytes.data()) % tensor.item_size() == 0;
    tensor.data = reinterpret_cast<const std::byte*>(
        aligned ? bytes.data() : pool.copy(bytes.data(), bytes.size()));
  }
  return tensor;
}

const winnow_tensor* copy_tensor(const winnow_tensor& tensor, Pool& pool) {
  const Tensor checked = checked_layout(tensor);
  check_address(checked, tensor.data);
  check_graph_size(static_cast<uint64_t>(checked.byte_size()));
  void* data = pool.bytes(static_cast<size_t>(checked.byte_size()));
  copy_elements(checked, data);
  const int64_t* shape = pool.copy(tensor.shape, static_cast<size_t>(tensor.rank));
  const winnow_tensor copy{data, tensor.dtype, tensor.rank, shape, nullptr};
  return pool.copy(&copy, 1);
}

}  // namespace winnow::internal
