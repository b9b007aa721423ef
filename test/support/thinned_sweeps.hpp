// A sample of the sweeps, for operators that stand on kernels which the full ones already cover.
#pragma once

#include "support/sweeps.hpp"

namespace winnow::test {

// One in `factor` of the problems of every sweep, and fewer of the large ones.
inline void check_thinned_sweeps(uint64_t factor, CaseMaker make) {
  Random random;
  for (const auto sweep : {row_length_sweep, strided_length_sweep, line_count_sweep,
                           inner_size_sweep, pattern_sweep, random_problems}) {
    for (const Problem& problem : sweep(random)) {
      const uint64_t rarity = reference::product(problem.shape) > 20'000 ? 4 * factor : factor;
      if (random.one_in(rarity)) check(make(problem, random));
    }
  }
}

// Every pattern in a few lines of about `length`, which is enough for threads to share one.
inline void check_long_lines(int64_t length, CaseMaker make) {
  Random random;
  const size_t first_type = random.up_to(kAllTypes.size() - 1);
  for (int i = random.scaled(pattern_count()) - 1; i >= 0; --i) {
    const winnow_dtype dtype = kAllTypes[(first_type + static_cast<size_t>(i)) % kAllTypes.size()];
    const Shape shape{i % 13 == 5 ? 4 : 1, length + random.between(0, 999), i % 5 == 1 ? 2 : 1};
    Problem problem = problem_of(random, dtype, shape, 1);
    problem.pattern = i % pattern_count();
    check(make(problem, random));
  }
}

// One session, whose input changes its type, shape and strides.
inline void check_changing_sample(CaseMaker make) {
  Random random;
  std::vector<Case> tests;
  for (int run = 0; run < 40; ++run) {
    const Problem problem =
        problem_of(random, random.pick(kAllTypes), random_shape(random, 3, 5000), 1);
    for (int repeat = 0; repeat < 2; ++repeat) tests.push_back(make(problem, random));
  }
  check_in_one_session(tests);
}

}  // namespace winnow::test
