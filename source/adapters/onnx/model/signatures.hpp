// The type constraints of ONNX's operators, whether or not Winnow can run them.
#pragma once

#include <string_view>

namespace winnow::from_onnx {

// There is a letter for each input and output, and the last one stands for any further ones.
//   T, U     any type; the tensors with the same letter share it
//   N        likewise, but ONNX allows only types that Winnow has
//   n        some type that Winnow has
//   .        anything, or no tensor at all
//   b f i    bool, float32, int64
//   s u w    string, uint8, int32
struct Signature {
  std::string_view inputs = ".";
  std::string_view outputs = ".";
  // If the node has this attribute, it gives the first output's type in place of the letter.
  std::string_view type_attribute = {};
};

// It holds for every opset up to kNewestOpset. That of an unknown operator says nothing.
Signature signature_of(std::string_view type);

}  // namespace winnow::from_onnx
