// The commands that make files: op, run and convert.
#include <algorithm>
#include <filesystem>

#include "commands.hpp"
#include "graph_file.hpp"
#include "npy.hpp"
#include "operands.hpp"
#include "output_files.hpp"
#include "tensor_text.hpp"
#include "text.hpp"

namespace winnow::cli {
namespace {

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
  std::string report;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const winnow_tensor result = results[i].get();
    files.push_back({file_name_for(outputs[i].name, i), npy::header(result), npy::payload(result)});
    report += printable(outputs[i].name) + ": " + format_type(result) + " -> " +
              printable((folder / files.back().name).string()) + "\n";
  }
  write_files(folder, files);
  return report;
}

std::string run_session(Session session, const Operands& operands, const Request& request) {
  const std::vector<Tensor>& results = session.run(operands.inputs());
  const winnow_tensor_info* outputs = session.info().outputs;
  return request.destination.empty() ? print_results(outputs, results)
                                     : save_results(outputs, results, request.destination);
}

// A session made for an operator has one input for each port, so repeating the last takes a graph.
Graph graph_with_repeated_input(const Context& context, const winnow_op_info& op,
                                const Operands& operands) {
  Builder builder(context);
  std::vector<std::string> inputs;
  for (std::size_t i = 0; i < operands.inputs().size(); ++i) {
    const std::size_t port = std::min(i, op.input_count - 1);
    inputs.push_back(op.inputs[port].name + (i > port ? " " + std::to_string(i - port + 1) : ""));
    const bool optional = (op.inputs[port].flags & WINNOW_PORT_OPTIONAL) != 0;
    builder.add_input(winnow_tensor_info{
        .name = inputs[i].c_str(), .rank = WINNOW_UNKNOWN, .optional = optional});
  }
  std::vector<std::string> outputs;
  for (const winnow_port& port : std::span(op.outputs, op.output_count)) {
    outputs.emplace_back(port.name);
  }
  builder.add_node(op.type, inputs, outputs, operands.attributes());
  for (const std::string& name : outputs) builder.add_output(name);
  return builder.build();
}

}  // namespace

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

std::string op_command(const Context& context, const Request& request) {
  const winnow_op_info& op = context.op(request.subject);
  const Operands operands(op, request.operands);
  const std::vector<std::string> outputs = requested_outputs(request);
  Session session =
      operands.inputs().size() > op.input_count
          ? Session(context, graph_with_repeated_input(context, op, operands), outputs)
          : Session::for_op(context, op.type, operands.attributes(), outputs);
  return run_session(std::move(session), operands, request);
}

std::string run_command(const Context& context, const Request& request) {
  const Graph graph = load_graph(context, request.subject);
  const winnow_graph_info& info = graph.info();
  Session session(context, graph, requested_outputs(request, {info.outputs, info.output_count}));
  return run_session(std::move(session), Operands(info, request.operands), request);
}

std::string convert_command(const Context& context, const Request& request) {
  save_graph(load_graph(context, request.subject), request.destination);
  return "";
}

}  // namespace winnow::cli
