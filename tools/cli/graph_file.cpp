#include "graph_file.hpp"

#include <filesystem>
#include <stdexcept>

#include "graph_json.hpp"
#include "input_file.hpp"
#include "output_files.hpp"

namespace winnow::cli {
namespace {

// The library's limit, applied here so that a larger file is refused before it is read.
constexpr std::size_t kGraphSizeLimit = std::size_t{1} << 30;

Graph decode_graph(const Context& context, const std::string& path,
                   std::span<const std::byte> bytes) {
  if (is_binary_graph(bytes)) return Graph(context, bytes.data(), bytes.size());
  const std::string kind(recognize_file(bytes));
  if (!kind.empty()) throw std::runtime_error("not a graph: " + kind);
  if (has_extension(path, ".onnx")) throw std::runtime_error("this build cannot read ONNX models");
  // The JSON parser would stop at a null byte, and take what came before for the whole file.
  if (as_text(bytes).find('\0') != std::string_view::npos) {
    throw std::runtime_error(
        "not a graph: it lacks the identifier of a .wnn file, and has null bytes, unlike JSON in "
        "UTF-8");
  }
  const std::vector<std::uint8_t> parsed = parse_graph_json(as_text(bytes));
  return Graph(context, parsed.data(), parsed.size());
}

}  // namespace

Graph load_graph(const Context& context, const std::string& path) {
  const std::vector<std::byte> bytes = read_file(path, kGraphSizeLimit);
  try {
    return decode_graph(context, path, bytes);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(path + ": " + error.what());
  }
}

void save_graph(const Graph& graph, const std::string& path) {
  const std::filesystem::path destination = path;
  OutputFile file{destination.filename()};
  if (has_extension(path, ".json")) {
    file.header = format_graph_json(graph);
  } else if (has_extension(path, ".wnn")) {
    file.payload = {static_cast<const std::byte*>(graph.info().bytes), graph.info().byte_count};
  } else {
    throw std::runtime_error("cannot write '" + path + "': its name must end in .wnn or .json");
  }
  write_files(destination.parent_path(), {&file, 1});
}

}  // namespace winnow::cli
