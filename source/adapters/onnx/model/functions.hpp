// Inlines a model's local functions.
#pragma once

namespace onnx {
class ModelProto;
}  // namespace onnx

namespace winnow::from_onnx {

// Replaces each call by the function's nodes, in subgraphs too. The definitions stay in the model.
void inline_functions(onnx::ModelProto& model);

}  // namespace winnow::from_onnx
