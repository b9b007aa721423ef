// The commands that make files: op and run.
#include <algorithm>
#include <filesystem>
#include <set>

#include "commands.hpp"
#include "graph_file.hpp"
#include "interrupt.hpp"
#include "npy.hpp"
#include "operands.hpp"
#include "output_files.hpp"
#include "tensor_text.hpp"
#include "text.hpp"

namespace winnow::cli {
namespace {

constexpr std::int32_t kShapeVariants = 4;

std::string print_results(const winnow_tensor_info* outputs, const std::vector<Tensor>& results) {
  std::vector<std::string> blocks;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const winnow_tensor result = results[i].get();
    blocks.push_back(printable(outputs[i].name) + ": " + format_type(result) + "\n" +
                     format_elements(result) + "\n");
  }
  return join(blocks, "\n");
}

std::string save_results(const winnow_tensor_info* outputs, const std::vector<Tensor>& results,
                         const std::filesystem::path& folder) {
  std::vector<OutputFile> files;
  std::set<std::string_view> saved;
  std::string report;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (!saved.insert(outputs[i].name).second) continue;
    const winnow_tensor result = results[i].get();
    files.push_back({file_name_for(outputs[i].name, i), npy::header(result), npy::payload(result)});
    report += printable(outputs[i].name) + ": " + format_type(result) + " -> " +
              printable((folder / files.back().name).string()) + "\n";
  }
  write_files(folder, files);
  return report;
}

std::string run_session(Session session, const Operands& operands, const Request& request) {
  const std::vector<Tensor>& results = run_until_interrupted(session, operands.inputs());
  const winnow_tensor_info* outputs = session.info().outputs;
  return request.destination.empty() ? print_results(outputs, results)
                                     : save_results(outputs, results, request.destination);
}

}  // namespace

std::string explain(const Error& error) {
  const std::string message = error.what();
  const bool is_memory_limit =
      error.status() == WINNOW_LIMIT_EXCEEDED && message.find("memory limit") != std::string::npos;
  return is_memory_limit ? message + " (--memory-limit SIZE sets it)" : message;
}

std::vector<std::string> requested_outputs(const Request& request,
                                           std::span<const winnow_tensor_info> declared) {
  std::vector<std::string> names;
  for (const std::string& list : request.outputs) {
    const bool is_one_name = std::any_of(declared.begin(), declared.end(),
                                         [&](const auto& output) { return list == output.name; });
    for (const std::string& name : is_one_name ? std::vector{list} : split(list, ',')) {
      names.push_back(name);
    }
  }
  return names;
}

Session session_for(const Context& context, const Graph& graph, const Request& request) {
  const winnow_graph_info& info = graph.info();
  return {context, graph, requested_outputs(request, {info.outputs, info.output_count}),
          request.optimizer, kShapeVariants};
}

std::string op_command(const Context& context, const Request& request) {
  const winnow_op_info& op = context.op(request.subject);
  const Operands operands(op, request);
  const std::vector<std::string> outputs = requested_outputs(request);
  return run_session(Session::for_op(context, op.type, operands.attributes(), outputs), operands,
                     request);
}

std::string run_command(const Context& context, const Request& request) {
  const Graph graph = load_graph(context, request.subject);
  Session session = session_for(context, graph, request);
  return run_session(std::move(session), Operands(graph.info(), request), request);
}

}  // namespace winnow::cli
