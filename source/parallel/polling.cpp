#include "parallel/polling.hpp"

namespace winnow::internal {

int64_t Stretches::check_and_cut(const Executor& executor, int64_t cut, int64_t end) {
  executor.check_cancelled();
  return executor.can_be_cancelled() ? cut : end;
}

}  // namespace winnow::internal
