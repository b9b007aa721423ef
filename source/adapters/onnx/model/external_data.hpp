// Reads tensors that a model keeps in other files, from its own folder or its hub's blobs only.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace winnow::from_onnx {

// As the model gives it.
struct DataPlace {
  std::string location;
  std::optional<std::string> offset;
  std::optional<std::string> length;
};

// Bytes that a regular file holds.
struct DataRange {
  std::filesystem::path file;  // with no link in it
  std::uint64_t file_size = 0;
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
};

// Without a length in `place`, the range has `usual_length`, or else goes to the file's end.
DataRange locate(const std::filesystem::path& folder, const DataPlace& place,
                 std::optional<std::uint64_t> usual_length);

void append_range(const DataRange& range, std::string& bytes);

}  // namespace winnow::from_onnx
