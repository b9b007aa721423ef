// The provider's options.
#pragma once

#include "host.hpp"

namespace winnow::in_onnxruntime {

struct Options {
  std::int32_t threads = 0;
  bool claims_tail = true;
};

// Refuses an option or a value that it doesn't know.
Options read_options(const OrtApi& api, const OrtSessionOptions* session);

}  // namespace winnow::in_onnxruntime
