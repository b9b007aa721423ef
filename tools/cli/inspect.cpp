#include <algorithm>

#include "commands.hpp"
#include "graph_file.hpp"
#include "number_text.hpp"
#include "schema_field.hpp"
#include "tensor_text.hpp"
#include "text.hpp"
#include "winnow_generated.h"

namespace winnow::cli {
namespace {

template <typename T>
const T& as(const Record& record) {
  return *reinterpret_cast<const T*>(record.table);
}

// The tables in a field; none if the file leaves it out.
std::vector<Record> records_in(const Record& owner, std::string_view name) {
  std::vector<Record> records;
  for (const Field& field : owner.fields()) {
    if (field.name() != name) continue;
    for (std::size_t i = 0; i < field.size(); ++i) records.push_back(field.record(i));
  }
  return records;
}

std::string format_numbers(const Field& field) {
  return format_list(field.size(), [&](std::size_t i) { return field.json(i); });
}

// "int64 [2] = [7, 7]"
std::string format_constant(const Record& record) {
  const auto& tensor = as<schema::Tensor>(record);
  const auto dtype = static_cast<winnow_dtype>(tensor.dtype());
  std::string shape = "[]";
  std::string elements = "[]";
  for (const Field& field : record.fields()) {
    if (field.name() == "shape") {
      shape = format_numbers(field);
    } else if (field.name() == "data" && winnow_dtype_size(dtype) != 0) {
      elements = format_list(field.size() / winnow_dtype_size(dtype), [&](std::size_t i) {
        return format_element(dtype, tensor.data()->data(), i);
      });
    } else if (field.name() == "integers" || field.name() == "reals") {
      elements = format_numbers(field);
    }
  }
  return winnow_dtype_name(dtype) + (" " + shape) + " = " + elements;
}

// A tensor is the only table that an attribute can hold.
std::string format_value(const Field& field) {
  if (field.holds_records()) return "(" + format_constant(field.record()) + ")";
  return field.is_list() ? format_numbers(field) : field.json();
}

// The operator's type, and the attributes that the file sets.
std::pair<std::string, std::string> describe_parameters(const Record& parameters) {
  std::vector<std::string> settings;
  if (parameters.type_name() != "Custom") {
    for (const Field& field : parameters.fields()) {
      settings.push_back(std::string(field.name()) + "=" + format_value(field));
    }
    return {std::string(parameters.type_name()), join(settings, " ")};
  }
  for (const Record& attribute : records_in(parameters, "attributes")) {
    const std::string name = as<schema::Attribute>(attribute).name()->str();
    for (const Field& field : attribute.fields()) {
      if (field.name() != "name") settings.push_back(name + "=" + format_value(field));
    }
  }
  return {as<schema::Custom>(parameters).type()->str(), join(settings, " ")};
}

std::string format_names(std::vector<std::string> names) {
  while (!names.empty() && names.back().empty()) names.pop_back();
  std::replace(names.begin(), names.end(), std::string(), std::string("_"));
  return join(names);
}

template <typename Names>
std::vector<std::string> stored_names(const Names* names) {
  std::vector<std::string> texts;
  for (flatbuffers::uoffset_t i = 0; names != nullptr && i < names->size(); ++i)
    texts.push_back(names->Get(i)->str());
  return texts;
}

std::vector<std::string> describe_node(const Record& record,
                                       const std::vector<std::string>& outputs) {
  const auto& op = as<schema::Op>(record);
  const std::vector<Record> parameters = records_in(record, "op");
  const auto [type, settings] =
      parameters.empty()
          ? std::pair<std::string, std::string>(schema::EnumNameParameters(op.op_type()), "")
          : describe_parameters(parameters[0]);
  return {flatbuffers::GetString(op.name()), type,
          format_names(stored_names(op.inputs())) + " -> " + format_names(outputs), settings};
}

// Dynamic dimensions are taken to be 1.
std::string describe_memory(const Session& session) {
  const winnow_session_info& info = session.info();
  std::vector<std::vector<std::int64_t>> shapes;
  std::vector<winnow_tensor> inputs;
  bool is_dynamic = false;
  for (const winnow_tensor_info& input : std::span(info.inputs, info.input_count)) {
    if (input.dtype == WINNOW_NONE || input.rank == WINNOW_UNKNOWN) return "depends on the inputs";
    auto& shape = shapes.emplace_back(input.shape, input.shape + input.rank);
    is_dynamic |= std::count(shape.begin(), shape.end(), WINNOW_UNKNOWN) > 0;
    std::replace(shape.begin(), shape.end(), WINNOW_UNKNOWN, 1);
    inputs.push_back({nullptr, input.dtype, input.rank, shape.data(), nullptr});
  }
  std::vector<winnow_tensor> outputs(info.output_count);
  winnow_error error;
  if (winnow_session_infer_shapes(session.get(), inputs.data(), inputs.size(), outputs.data(),
                                  outputs.size(), &error) != WINNOW_OK) {
    return is_dynamic ? "depends on the inputs' shapes"
                      : "unknown; " + explain(Error(error.status, error.message));
  }
  return std::to_string(info.planned_bytes) + " bytes between nodes" +
         (is_dynamic ? ", if each dynamic dimension is 1" : "");
}

struct Nodes {
  Rows rows;
  Rows summary;
};

// As a session runs them, or as the file has them if no session can be made.
Nodes describe_nodes(const Context& context, const Graph& graph, const Request& request) {
  const std::vector<Record> ops = records_in(Record::root(graph), "ops");
  Nodes nodes;
  try {
    const Session session = session_for(context, graph, request);
    const winnow_session_info& info = session.info();
    for (const winnow_node_info* node : std::span(info.nodes, info.node_count)) {
      if (node->folded != 0) continue;
      nodes.rows.push_back(
          describe_node(ops[node->op_index], {node->outputs, node->outputs + node->output_count}));
    }
    nodes.summary = {
        {"nodes:", std::to_string(nodes.rows.size()) + " run, " +
                       std::to_string(info.node_count - nodes.rows.size()) + " folded, " +
                       std::to_string(ops.size() - info.node_count) + " unused or merged"},
        {"planned memory:", describe_memory(session)}};
  } catch (const Error& error) {
    for (const Record& op : ops)
      nodes.rows.push_back(describe_node(op, stored_names(as<schema::Op>(op).outputs())));
    nodes.summary = {{"can't run:", explain(error)}};
  }
  return nodes;
}

Rows describe_constants(const Record& graph) {
  Rows rows;
  for (const Record& constant : records_in(graph, "constants")) {
    rows.push_back(
        {flatbuffers::GetString(as<schema::Tensor>(constant).name()), format_constant(constant)});
  }
  return rows;
}

Rows describe_declarations(std::span<const winnow_tensor_info> tensors) {
  Rows rows;
  for (const winnow_tensor_info& tensor : tensors) {
    rows.push_back({tensor.name, format_type(tensor), tensor.optional != 0 ? "optional" : ""});
  }
  return rows;
}

}  // namespace

std::string inspect_command(const Context& context, const Request& request) {
  const Graph graph = load_graph(context, request.subject);
  const winnow_graph_info& info = graph.info();
  const Record root = Record::root(graph);
  const Nodes nodes = describe_nodes(context, graph, request);
  return "Format version " + std::to_string(as<schema::Graph>(root).format_version()) + "\n\n" +
         format_sections({{"Inputs", describe_declarations({info.inputs, info.input_count})},
                          {"Constants", describe_constants(root)},
                          {"Nodes", nodes.rows},
                          {"Outputs", describe_declarations({info.outputs, info.output_count})},
                          {"Plan", nodes.summary}});
}

}  // namespace winnow::cli
