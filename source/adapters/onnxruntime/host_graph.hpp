// The host's graph, as the translation from ONNX reads it.
#pragma once

#include "graph_source.hpp"
#include "host.hpp"

namespace winnow::in_onnxruntime {

// Null for a sequence, a map or an optional.
const OrtTensorTypeAndShapeInfo* tensor_type_of(const OrtApi& api, const OrtValueInfo* value);
// A dimension that is not known before a run is negative, and such a rank counts as 0.
std::vector<std::int64_t> shape_of(const OrtApi& api, const OrtTensorTypeAndShapeInfo* tensor);
// A tensor that is left out has the name "".
from_onnx::Names names_of(const OrtApi& api, const std::vector<const OrtValueInfo*>& values);
// Whether a provider has taken the node already.
bool has_owner(const OrtApi& api, const OrtNode* node);

// It is valid as long as the host's graph is. An initialiser that a run may replace is an input.
class HostGraph : public from_onnx::GraphSource {
 public:
  HostGraph(const OrtApi& api, const OrtGraph* graph);

  const from_onnx::Outline& outline() const override { return outline_; }
  from_onnx::Node node(const from_onnx::NodeOutline& outline,
                       from_onnx::Storage& storage) const override;
  Tensor stored(const std::string& name, from_onnx::Storage& storage) const override;
  std::unique_ptr<GraphSource> subgraph(const from_onnx::NodeOutline& outline,
                                        const std::string& attribute) const override;

  const OrtNode* host_node(const from_onnx::NodeOutline& outline) const {
    return nodes_[outline.position];
  }
  // The host checks the shapes of the model's inputs. It lets a model be wrong about any other.
  void forget_unchecked_shapes();

 private:
  from_onnx::Names declare(const std::vector<const OrtValueInfo*>& values);
  void read_initializers(const OrtGraph* graph);
  void read_node(const OrtNode* node);
  void find_captured();
  std::vector<std::int64_t> known_shape(const from_onnx::Names& tensors, std::size_t place) const;

  const OrtApi& api_;
  std::vector<const OrtNode*> nodes_;
  std::map<std::string, const OrtValueInfo*> values_;
  from_onnx::Outline outline_;
};

}  // namespace winnow::in_onnxruntime
