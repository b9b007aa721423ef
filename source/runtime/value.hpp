// A tensor as a session tracks it from run to run.
#pragma once

#include "base/tensor.hpp"

namespace winnow::internal {

inline constexpr int kNone = -1;

struct Value {
  // How much shape inference knows; a run knows everything.
  enum class Known : uint8_t { nothing, layout, data };

  // After shape inference: `byte_size`, or 0 if only a run can tell.
  int64_t known_size() const {
    return known == Known::nothing ? 0 : std::max<int64_t>(byte_size, 0);
  }

  Tensor tensor;
  // The session's clock when the type, shape or strides last changed.
  uint64_t changed_at = 0;
  int64_t byte_size = 0;    // of a dense result; WINNOW_UNKNOWN while its shape is
  int64_t view_offset = 0;  // in bytes from its node's input 0
  int buffer = kNone;       // where it lies, unless it is a view or the caller has a place for it
  int output = kNone;       // the session output that it is computed straight into
  // Whether its elements change only together with `changed_at`: a constant, or a folded result.
  bool is_constant = false;
  bool is_view = false;
  bool placed = false;  // whether its node has been given the memory in this run
  Known known = Known::data;
};

}  // namespace winnow::internal
