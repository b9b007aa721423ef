// Reading a user's file, and telling them what it is when it is not what was wanted.
#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace winnow::cli {

// All of a file or a pipe. Throws std::runtime_error, with the path in its message.
std::vector<std::byte> read_file(const std::string& path,
                                 std::size_t size_limit = std::numeric_limits<std::size_t>::max());

inline std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Whether `path` ends with the lower-case `extension`, in either case.
bool has_extension(std::string_view path, std::string_view extension);

// Whether the bytes carry the identifier of a .wnn file.
inline bool is_binary_graph(std::span<const std::byte> bytes) {
  return bytes.size() >= 8 && as_text(bytes).substr(4, 4) == "WNNW";
}

// For a kind of file that people pass by mistake, what it is and what to do; otherwise "".
std::string_view recognize_file(std::span<const std::byte> bytes);

bool is_onnx_model(std::string_view path, std::span<const std::byte> bytes);

// Throws std::runtime_error for a file that is plainly no graph.
enum class GraphFormat { binary, json, onnx };
GraphFormat format_of_graph(std::string_view path, std::span<const std::byte> bytes);

}  // namespace winnow::cli
