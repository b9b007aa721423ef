#include "graph/graph_export.hpp"

#include <cstring>
#include <set>

#include "core/attributes.hpp"
#include "graph/graph_writer.hpp"

namespace winnow::internal::ir {
namespace {

// Leaves off the ports at the end that are not in use, which an older format may lack.
std::span<const char*> names_of(Values values, size_t least, Pool& pool) {
  const std::span names = pool.array<const char*>(values.size());
  size_t count = least;
  for (size_t port = 0; port < values.size(); ++port) {
    const bool is_used = values[port] != nullptr && values[port]->index >= 0;
    names[port] = is_used ? values[port]->name : "";
    if (is_used) count = std::max(count, port + 1);
  }
  return names.first(count);
}

GraphParts::Node part_of(const Node& node, Pool& pool) {
  const winnow_op_info& op = node.creator->info();
  const bool counts_outputs = (op.outputs[op.output_count - 1].flags & WINNOW_PORT_VARIADIC) != 0;
  const std::span inputs = names_of(node.inputs, 0, pool);
  const std::span outputs = names_of(node.outputs, counts_outputs ? node.outputs.size() : 0, pool);
  const std::span attributes = read_attributes(*node.op, op, pool);
  return {node.tag(),
          {sizeof(winnow_node), op.type, node.name, inputs.data(), inputs.size(), outputs.data(),
           outputs.size(), attributes.data(), attributes.size()}};
}

}  // namespace

Shared<internal::Graph> export_graph(Graph& graph,
                                     std::span<const Shared<internal::Graph>> subgraphs,
                                     Environment& environment) {
  const winnow_graph_info& file = graph.file().info();
  Pool& pool = graph.pool();
  GraphParts parts(graph.allocator());
  parts.inputs.assign(file.inputs, file.inputs + file.input_count);
  parts.outputs.assign(file.outputs, file.outputs + file.output_count);
  for (const Value* value : graph.values()) {
    if (!value->is_constant) continue;
    const winnow_tensor tensor{value->data, value->dtype, value->rank(), value->shape.begin()};
    parts.constants.push_back({value->name, pool.copy(&tensor, 1)});
    parts.constant_bytes += static_cast<uint64_t>(value->tensor().byte_size());
  }
  for (const Shared<internal::Graph>& subgraph : subgraphs) {
    const winnow_graph_info& info = subgraph->info();
    parts.subgraphs.emplace_back(static_cast<const uint8_t*>(info.bytes), info.byte_count);
  }
  for (const Node* node : graph.nodes()) parts.nodes.push_back(part_of(*node, pool));

  // An output that has turned out to equal another tensor still needs its own name.
  std::set<std::string_view, std::less<>, ContainerAllocator<std::string_view>> renamed(
      graph.allocator());
  for (size_t i = 0; i < file.output_count; ++i) {
    const char* const* from = &graph.outputs()[i]->name;
    const char* const* to = &file.outputs[i].name;
    if (std::strcmp(*from, *to) == 0 || !renamed.insert(*to).second) continue;
    parts.nodes.push_back(
        {schema::Parameters::Identity, {sizeof(winnow_node), "Identity", "", from, 1, to, 1}});
  }
  return write_graph(environment, parts);
}

}  // namespace winnow::internal::ir
