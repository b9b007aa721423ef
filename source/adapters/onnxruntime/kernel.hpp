// One node of the host's graph, run by Winnow.
#pragma once

#include "host.hpp"

namespace winnow::in_onnxruntime {

// The host owns the result, and may run it on any number of threads at once. `context` must
// outlive it.
OrtKernelImpl* create_kernel(const OrtApi& api, const Context& context, const OrtKernelInfo* info);

}  // namespace winnow::in_onnxruntime
