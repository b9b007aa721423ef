// Parsing a model, and checking its size.
#include "model/model_file.hpp"

#include <onnx/onnx_pb.h>

#include <algorithm>

#include "model/functions.hpp"

namespace winnow::from_onnx {
namespace {

bool becomes_node(const onnx::NodeProto& node) { return node.op_type() != "Constant"; }

void check_node_count(std::ptrdiff_t count) {
  if (static_cast<std::size_t>(count) <= kNodeLimit) return;
  throw Error(WINNOW_LIMIT_EXCEEDED, std::to_string(count) + " nodes exceed the node limit of " +
                                         std::to_string(kNodeLimit));
}

// A tensor that is damaged, or too large by itself, is refused by name when it is read.
std::uint64_t counted_size(const onnx::TensorProto& tensor) {
  try {
    const std::uint64_t size = byte_size(tensor).value_or(0);
    return size <= kGraphSizeLimit ? size : 0;
  } catch (const Error&) {
    return 0;
  }
}

std::uint64_t counted_size(const onnx::NodeProto& node) {
  std::uint64_t bytes = 0;
  for (const auto& attribute : node.attribute()) {
    bytes += counted_size(attribute.t());
    for (const auto& tensor : attribute.g().initializer()) bytes += counted_size(tensor);
    for (const auto& inner : attribute.g().node()) bytes += counted_size(inner);
  }
  return bytes;
}

}  // namespace

ModelFile::ModelFile(std::span<const std::byte> bytes, std::filesystem::path folder, bool is_cut)
    : model_(std::make_unique<onnx::ModelProto>()), folder_(std::move(folder)) {
  if (bytes.size() > kModelSizeLimit) {
    throw Error(WINNOW_LIMIT_EXCEEDED, "it exceeds the limit of 2 GiB for an ONNX file");
  }
  if (!model_->ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    damaged("not an ONNX model, or one that is damaged or cut short");
  }
  // A file that is cut between two fields still parses.
  if (!model_->has_graph()) damaged("not an ONNX model, or one cut short: it has no graph");
  if (model_->opset_import().empty()) damaged("the model names no opset; it may be cut short");
  if (model_->graph().output().empty()) damaged("the model has no outputs");
  inline_functions(*model_);
  std::int64_t version = 0;
  for (const auto& opset : model_->opset_import()) {
    if (is_default_domain(opset.domain())) version = opset.version();
  }
  if (!is_cut) check_node_count(std::ranges::count_if(model_->graph().node(), becomes_node));
  graph_ = std::make_unique<GraphReader>(model_->graph(), folder_, version);
}

ModelFile::~ModelFile() = default;

void ModelFile::check_limits(const Part& part) const {
  std::ptrdiff_t count = 0;
  std::uint64_t bytes = 0;
  for (const std::size_t index : part.nodes) {
    const auto& node = graph_->source_of(graph_->outline().nodes[index]);
    count += becomes_node(node) ? 1 : 0;
    bytes += counted_size(node);
  }
  const NameSet initializers(part.initializers.begin(), part.initializers.end());
  for (const auto& tensor : model_->graph().initializer()) {
    if (initializers.contains(tensor.name())) bytes += counted_size(tensor);
  }
  check_node_count(count);
  check_graph_size(bytes);
}

}  // namespace winnow::from_onnx
