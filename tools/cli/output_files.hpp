// Writing files so that all of them appear whole, or nothing changes.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace winnow::cli {

struct OutputFile {
  std::string name;  // with no folder
  std::string header;
  std::span<const std::byte> payload;
};

// Creates `folder` if need be, and replaces files of the same names. On failure it throws, having
// put everything back as it was.
void write_files(const std::filesystem::path& folder, std::span<const OutputFile> files);

struct FilesInFolder {
  std::filesystem::path folder;
  std::span<const OutputFile> files;
};

// The same for several folders: all of them change, or none.
void write_files(std::span<const FilesInFolder> folders);

// A name that is safe inside a folder, and that differs for each of a run's tensors. `position` is
// the tensor's place among them.
std::string file_name_for(std::string_view tensor_name, std::size_t position);

}  // namespace winnow::cli
