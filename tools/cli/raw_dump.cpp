#include "raw_dump.hpp"

#include <algorithm>
#include <stdexcept>

#include "input_file.hpp"
#include "tensor_text.hpp"

namespace winnow::cli {
namespace {

std::vector<std::int64_t> shape_for(const winnow_tensor_info& declared, std::size_t file_size) {
  const std::string input = std::string("input '") + declared.name + "'";
  const std::string subject = input + " is " + format_type(declared);
  if (declared.dtype == WINNOW_NONE || declared.rank == WINNOW_UNKNOWN) {
    throw std::runtime_error("a raw dump needs a graph that declares the type and shape of " +
                             input + "; use a .npy file");
  }
  std::vector<std::int64_t> shape(declared.shape, declared.shape + declared.rank);
  if (std::ranges::count(shape, WINNOW_UNKNOWN) > 1) {
    throw std::runtime_error(
        subject + ", and a raw dump's size gives only one dynamic dimension; use a .npy file");
  }
  std::size_t unit = winnow_dtype_size(declared.dtype);
  for (const std::int64_t length : shape) {
    if (length != WINNOW_UNKNOWN && __builtin_mul_overflow(unit, length, &unit)) {
      throw std::runtime_error(subject + ", whose size overflows");
    }
  }
  const auto dynamic = std::ranges::find(shape, WINNOW_UNKNOWN);
  const bool is_free = dynamic != shape.end() && unit != 0;
  if (is_free ? file_size % unit != 0 : file_size != unit) {
    throw std::runtime_error(subject + ", which takes " + (is_free ? "a multiple of " : "") +
                             std::to_string(unit) + " bytes, but the raw dump has " +
                             std::to_string(file_size));
  }
  if (dynamic != shape.end()) *dynamic = is_free ? static_cast<std::int64_t>(file_size / unit) : 0;
  return shape;
}

npy::Array decode_dump(std::vector<std::byte> file, const winnow_tensor_info& declared) {
  // These two signatures are too long for elements to match them by chance.
  const std::string_view text = as_text(file);
  if (text.starts_with("\x93NUMPY") || text.starts_with("version https://git-lfs")) {
    return npy::decode(std::move(file));
  }
  std::vector<std::int64_t> shape = shape_for(declared, file.size());
  return {declared.dtype, std::move(shape), {}, std::move(file)};
}

}  // namespace

bool is_named_as_dump(const std::string& path) {
  return has_extension(path, ".raw") || has_extension(path, ".bin") || has_extension(path, ".dat");
}

npy::Array read_dump(const std::string& path, const winnow_tensor_info& declared) {
  std::vector<std::byte> file = read_file(path);
  try {
    return decode_dump(std::move(file), declared);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(path + ": " + error.what());
  }
}

}  // namespace winnow::cli
