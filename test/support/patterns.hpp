// The kinds of data on which selection kernels take different paths, or go wrong.
#pragma once

#include "support/arrays.hpp"
#include "support/random.hpp"

namespace winnow::test {

// The patterns are numbered from 0.
int pattern_count();
int random_pattern(Random& random);
const char* pattern_name(int pattern);

// Each line along `axis` follows the pattern, with parameters of its own. True bools are any byte
// but 0.
Array patterned(winnow_dtype dtype, const Shape& shape, int64_t axis, int pattern, Random& random);

// An extreme, a zero, a subnormal or a NaN, of either sign.
uint64_t special_bits(winnow_dtype dtype, Random& random);

}  // namespace winnow::test
