// winnow convert: from one format to another, and cutting an ONNX model in two.
#include <stdexcept>

#include "commands.hpp"
#include "graph_file.hpp"
#include "input_file.hpp"
#include "tensor_text.hpp"
#include "text.hpp"

namespace winnow::cli {
namespace {

namespace fs = std::filesystem;

Rows describe_tensors(std::span<const winnow_tensor_info> tensors) {
  Rows rows;
  for (const winnow_tensor_info& tensor : tensors)
    rows.push_back({tensor.name, format_type(tensor)});
  return rows;
}

Rows rows_of(const std::vector<std::string>& lines) {
  Rows rows;
  for (const std::string& line : lines) rows.push_back({line});
  return rows;
}

std::string describe_cut(const from_onnx::Import& cut) {
  const winnow_graph_info& tail = cut.tail.info();
  const std::span inputs(tail.inputs, tail.input_count);
  const bool is_whole = cut.cut_count == 0 && cut.outputs_left.empty();
  return "ONNX nodes: " + std::to_string(cut.head_node_count) + " in the head, " +
         std::to_string(cut.tail_node_count) + " in the tail\n\n" +
         format_sections(
             {{"Cut at", describe_tensors(inputs.first(cut.cut_count))},
              {"Inputs of the model that the tail takes",
               describe_tensors(inputs.subspan(cut.cut_count))},
              {"Outputs of the tail", describe_tensors({tail.outputs, tail.output_count})},
              {"Outputs left to the head", rows_of(cut.outputs_left)},
              {"Selection operators left in the head", rows_of(cut.selections_left)},
              {"Outputs of the head whose type or rank onnx.checker will miss; declare them in the "
               "model",
               rows_of(cut.head.undeclared)}}) +
         (is_whole ? "\nThe tail is the whole model, so --from is not needed: "
                     "'winnow convert MODEL.onnx TAIL.wnn' does the same.\n"
                   : "");
}

void refuse_to_replace(const fs::path& written, const std::vector<fs::path>& sources) {
  for (const fs::path& source : sources) {
    std::error_code missing;
    if (fs::equivalent(written, source, missing)) {
      throw std::runtime_error("cannot write '" + written.string() +
                               "': it is a part of the model");
    }
  }
}

from_onnx::ImportOptions options_for(const Request& request) {
  from_onnx::ImportOptions options;
  options.longest_tail = request.cut_at == std::vector<std::string>{"auto"};
  if (!options.longest_tail) options.from = request.cut_at;
  if (request.head.empty()) return options;
  if (!has_extension(request.head, ".onnx")) {
    throw std::runtime_error("cannot write '" + request.head + "': its name must end in .onnx");
  }
  options.head_data_name = fs::path(request.head).filename().string() + ".data";
  return options;
}

std::string cut_model(const Context& context, const Request& request) {
  const from_onnx::ImportOptions options = options_for(request);
  from_onnx::Import cut = load_onnx_model(context, request.subject, options);
  if (request.writes_optimized) cut.tail = cut.tail.optimized(context);
  const OutputFile tail_file = graph_file_for(cut.tail, request.destination);
  std::vector<FilesInFolder> folders = {
      {fs::path(request.destination).parent_path(), {&tail_file, 1}}};
  std::vector<OutputFile> head_files;
  if (!request.head.empty()) {
    const fs::path head = request.head;
    if (!cut.head.data.empty()) {
      head_files.push_back({options.head_data_name, std::move(cut.head.data)});
    }
    head_files.push_back({head.filename(), std::move(cut.head.model)});
    folders.push_back({head.parent_path(), head_files});
  }
  cut.data_files.emplace_back(request.subject);
  for (const auto& [folder, files] : folders) {
    for (const OutputFile& file : files) refuse_to_replace(folder / file.name, cut.data_files);
  }
  write_files(folders);
  return describe_cut(cut);
}

}  // namespace

std::string convert_command(const Context& context, const Request& request) {
  if (!request.cut_at.empty()) return cut_model(context, request);
  Graph graph = load_graph(context, request.subject);
  if (request.writes_optimized) graph = graph.optimized(context);
  const OutputFile file = graph_file_for(graph, request.destination);
  write_files(fs::path(request.destination).parent_path(), {&file, 1});
  return "";
}

}  // namespace winnow::cli
