// Reads the outline, the nodes and the tensors of one graph of a file.
#pragma once

#include <filesystem>

#include "graph_source.hpp"

namespace onnx {
class GraphProto;
class NodeProto;
class TensorProto;
}  // namespace onnx

namespace winnow::from_onnx {

class GraphReader final : public GraphSource {
 public:
  // `outer` is the outline of the graph around a subgraph.
  GraphReader(const onnx::GraphProto& graph, std::filesystem::path folder, std::int64_t opset,
              const Outline* outer = nullptr);

  const Outline& outline() const override { return outline_; }
  Node node(const NodeOutline& outline, Storage& storage) const override;
  Tensor stored(const std::string& name, Storage& storage) const override;
  std::unique_ptr<GraphSource> subgraph(const NodeOutline& outline,
                                        const std::string& attribute) const override;

  const onnx::NodeProto& source_of(const NodeOutline& outline) const;

 private:
  const onnx::GraphProto& graph_;
  std::filesystem::path folder_;
  std::int64_t opset_;
  Outline outline_;
  std::map<std::string, const onnx::TensorProto*> stored_;
};

bool is_default_domain(const std::string& domain);
// With its domain, unless that is the default one.
std::string type_of(const onnx::NodeProto& node);

}  // namespace winnow::from_onnx
