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

template <typename Names>
std::string format_names(const Names* names) {
  std::vector<std::string> shown;
  for (flatbuffers::uoffset_t i = 0; names != nullptr && i < names->size(); ++i) {
    shown.push_back(names->Get(i)->size() == 0 ? "_" : names->Get(i)->str());
  }
  return join(shown);
}

Rows describe_nodes(const Record& graph) {
  Rows rows;
  for (const Record& record : records_in(graph, "ops")) {
    const auto& op = as<schema::Op>(record);
    const std::vector<Record> parameters = records_in(record, "op");
    const auto [type, settings] =
        parameters.empty()
            ? std::pair<std::string, std::string>(schema::EnumNameParameters(op.op_type()), "")
            : describe_parameters(parameters[0]);
    rows.push_back({flatbuffers::GetString(op.name()), type,
                    format_names(op.inputs()) + " -> " + format_names(op.outputs()), settings});
  }
  return rows;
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
  return "Format version " + std::to_string(as<schema::Graph>(root).format_version()) + "\n\n" +
         format_sections({{"Inputs", describe_declarations({info.inputs, info.input_count})},
                          {"Constants", describe_constants(root)},
                          {"Nodes", describe_nodes(root)},
                          {"Outputs", describe_declarations({info.outputs, info.output_count})}});
}

}  // namespace winnow::cli
