// The recipes of Resize, MaxPool, KeepPeaks and MatMul.
#pragma once

#include "generated/draft.hpp"

namespace winnow::test {

void resize_recipe(Draft& draft);
void max_pool_recipe(Draft& draft);
void keep_peaks_recipe(Draft& draft);
void mat_mul_recipe(Draft& draft);

}  // namespace winnow::test
