#include "graph_file.hpp"

#include <filesystem>
#include <stdexcept>

#include "graph_json.hpp"
#include "input_file.hpp"

namespace winnow::cli {
namespace {

// The library's limit, applied here so that a larger file is refused before it is read.
constexpr std::size_t kGraphSizeLimit = std::size_t{1} << 30;

std::size_t size_limit_for(const std::string& path) {
  if (has_extension(path, ".onnx")) return from_onnx::kModelSizeLimit;
  return has_extension(path, ".json") ? kJsonSizeLimit : kGraphSizeLimit;
}

// Gives `decode` the file's bytes, and puts the path before any complaint of its.
template <typename Decode>
auto decode_file(const std::string& path, Decode decode) {
  const std::vector<std::byte> bytes = read_file(path, size_limit_for(path));
  try {
    return decode(bytes);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(path + ": " + error.what());
  }
}

from_onnx::Import decode_onnx(const Context& context, const std::string& path,
                              std::span<const std::byte> bytes, from_onnx::ImportOptions options) {
  options.folder = std::filesystem::path(path).parent_path();
  return from_onnx::import_model(context, bytes, options);
}

Graph decode_graph(const Context& context, const std::string& path,
                   std::span<const std::byte> bytes) {
  const GraphFormat format = format_of_graph(path, bytes);
  if (format == GraphFormat::binary) return Graph(context, bytes.data(), bytes.size());
  if (format == GraphFormat::onnx) return decode_onnx(context, path, bytes, {}).tail;
  return parse_graph_json(context, as_text(bytes));
}

}  // namespace

Graph load_graph(const Context& context, const std::string& path) {
  return decode_file(path, [&](const auto& bytes) { return decode_graph(context, path, bytes); });
}

from_onnx::Import load_onnx_model(const Context& context, const std::string& path,
                                  const from_onnx::ImportOptions& options) {
  return decode_file(path, [&](const auto& bytes) {
    const std::string kind(recognize_file(bytes));
    if (!kind.empty()) throw std::runtime_error("not an ONNX model: " + kind);
    if (!is_onnx_model(path, bytes)) throw std::runtime_error("only an ONNX model can be cut");
    return decode_onnx(context, path, bytes, options);
  });
}

OutputFile graph_file_for(const Graph& graph, const std::string& path) {
  OutputFile file{std::filesystem::path(path).filename()};
  if (has_extension(path, ".json")) {
    file.header = format_graph_json(graph);
  } else if (has_extension(path, ".wnn")) {
    file.payload = {static_cast<const std::byte*>(graph.info().bytes), graph.info().byte_count};
  } else {
    throw std::runtime_error("cannot write '" + path + "': its name must end in .wnn or .json");
  }
  return file;
}

}  // namespace winnow::cli
