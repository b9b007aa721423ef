// A tensor's elements, from any of the places where ONNX keeps them.
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "model/model_file.hpp"

namespace winnow::from_onnx {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX's raw data is little-endian");

void check_size(std::uint64_t found, std::uint64_t wanted, const std::string& unit) {
  if (found == wanted) return;
  damaged("it has " + std::to_string(found) + " " + unit + ", but its shape needs " +
          std::to_string(wanted));
}

// Typed fields are at least as wide as an element, whose bits are their lowest.
struct Elements {
  const void* data;
  std::uint64_t count;
  std::size_t stride;
};

template <typename T>
Elements elements_in(const google::protobuf::RepeatedField<T>& field) {
  return {field.data(), static_cast<std::uint64_t>(field.size()), sizeof(T)};
}

Elements typed_elements(const onnx::TensorProto& tensor, winnow_dtype dtype) {
  if (dtype == WINNOW_FLOAT32) return elements_in(tensor.float_data());
  if (dtype == WINNOW_FLOAT64) return elements_in(tensor.double_data());
  if (dtype == WINNOW_INT64) return elements_in(tensor.int64_data());
  if (dtype == WINNOW_UINT32 || dtype == WINNOW_UINT64) return elements_in(tensor.uint64_data());
  return elements_in(tensor.int32_data());
}

const void* keep(const Elements& elements, std::size_t width, Storage& storage) {
  auto& words = storage.emplace_back(elements.count * width / sizeof(std::uint64_t) + 1);
  auto* to = reinterpret_cast<char*>(words.data());
  const auto* from = static_cast<const char*>(elements.data);
  if (elements.stride == width) {
    std::copy_n(from, elements.count * width, to);
    return to;
  }
  for (std::size_t i = 0; i < elements.count; ++i) {
    std::memcpy(to + i * width, from + i * elements.stride, width);
  }
  return to;
}

}  // namespace

std::optional<std::uint64_t> byte_size(const onnx::TensorProto& tensor) {
  std::uint64_t size = winnow_dtype_size(dtype_of_element(tensor.data_type()));
  if (size == 0) return std::nullopt;
  for (const std::int64_t dimension : tensor.dims()) {
    if (dimension < 0) damaged("it has the negative dimension " + std::to_string(dimension));
    if (__builtin_mul_overflow(size, dimension, &size)) damaged("its size overflows 64 bits");
  }
  return size;
}

void check_graph_size(std::uint64_t bytes) {
  if (bytes <= kGraphSizeLimit) return;
  throw Error(WINNOW_LIMIT_EXCEEDED,
              std::to_string(bytes) + " bytes exceed the graph size limit of 1 GiB");
}

DataRange locate_tensor(const onnx::TensorProto& tensor, const std::filesystem::path& folder) {
  DataPlace place;
  for (const auto& entry : tensor.external_data()) {
    if (entry.key() == "location") place.location = entry.value();
    if (entry.key() == "offset") place.offset = entry.value();
    if (entry.key() == "length") place.length = entry.value();
  }
  return locate(folder, place, byte_size(tensor));
}

Tensor read_tensor(const onnx::TensorProto& tensor, const std::filesystem::path& folder,
                   Storage& storage) {
  const std::optional<std::uint64_t> size = byte_size(tensor);
  if (!size) {
    throw Error(WINNOW_UNSUPPORTED, "Winnow has no type " + element_name(tensor.data_type()));
  }
  check_graph_size(*size);
  const winnow_dtype dtype = dtype_of_element(tensor.data_type());
  const std::size_t width = winnow_dtype_size(dtype);
  std::string external;
  Elements elements{tensor.raw_data().data(), *size / width, width};
  if (tensor.data_location() == onnx::TensorProto::EXTERNAL) {
    const DataRange range = locate_tensor(tensor, folder);
    check_size(range.length, *size, "bytes");
    append_range(range, external);
    elements.data = external.data();
  } else if (tensor.has_raw_data()) {
    check_size(tensor.raw_data().size(), *size, "bytes");
  } else {
    elements = typed_elements(tensor, dtype);
    check_size(elements.count, *size / width, "elements");
  }
  return {dtype, keep(elements, width, storage), {tensor.dims().begin(), tensor.dims().end()}};
}

}  // namespace winnow::from_onnx
