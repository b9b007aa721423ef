// The rules for the layers that decode an output: products, norms, pools and resizes.
#pragma once

#include "draft.hpp"

namespace winnow::from_onnx {

void convolution(Draft& node);
void gemm(Draft& node);
void lp_normalization(Draft& node);
void max_pool(Draft& node);
void resize(Draft& node);
void upsample(Draft& node);

}  // namespace winnow::from_onnx
