#include "scalar.hpp"

#include <charconv>

#include "winnow/winnow.hpp"

namespace winnow::cli {
namespace {

npy::Array copy_of(winnow_dtype dtype, const void* element) {
  const auto* bytes = static_cast<const std::byte*>(element);
  return {dtype, {}, {}, {bytes, bytes + winnow_dtype_size(dtype)}};
}

template <typename T>
std::optional<npy::Array> parse_as(std::string_view text) {
  T value = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (problem != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return copy_of(dtype_of<T>(), &value);
}

npy::Array cast(const npy::Array& number, winnow_dtype dtype) {
  Session session = Session::for_op(Context(1), "Cast", {{"to", winnow_dtype_name(dtype)}});
  return copy_of(dtype, session.run({Tensor(number.view())})[0].data());
}

}  // namespace

std::optional<npy::Array> parse_scalar(std::string_view text) {
  const std::optional integer = parse_as<std::int64_t>(text);
  return integer ? integer : parse_as<double>(text);
}

std::optional<npy::Array> scalar_as(const npy::Array& number, winnow_dtype dtype) {
  if (dtype == WINNOW_NONE || dtype == number.dtype) return number;
  const npy::Array converted = cast(number, dtype);
  if (dtype <= WINNOW_BFLOAT16) return converted;
  // Going back to int64 alone would pass -1 for the largest uint64.
  const bool is_exact = cast(converted, number.dtype).bytes == number.bytes &&
                        cast(converted, WINNOW_FLOAT64).bytes == cast(number, WINNOW_FLOAT64).bytes;
  return is_exact ? std::optional(converted) : std::nullopt;
}

}  // namespace winnow::cli
