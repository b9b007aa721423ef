#pragma once

#include <cstddef>

namespace winnow::bench {

// How often this program, which has one thread, has called any form of operator new.
std::size_t allocation_count();

}  // namespace winnow::bench
