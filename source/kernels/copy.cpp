#include "kernels/copy.hpp"

namespace winnow::internal {

void copy_dense(const Tensor& source, std::byte* target, const Executor& /*executor*/) {
  if (source.count() == 0) return;
  if (source.is_dense()) {
    std::memcpy(target, source.data, static_cast<size_t>(source.byte_size()));
  } else {
    copy_elements(source, target);
  }
}

}  // namespace winnow::internal
