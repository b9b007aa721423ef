// Packs tensors into one block of memory, so that those which are alive together lie apart.
#pragma once

#include "base/memory.hpp"

namespace winnow::internal {

struct Tenant {
  int first_step;
  int last_step;
  int64_t size;
  int64_t offset = 0;  // a multiple of a cache line
};

// Sets each tenant's offset, and returns the size of the block. The tenants are in the order of
// their first steps.
int64_t lay_out_arena(std::span<Tenant> tenants, const Allocator& allocator);

}  // namespace winnow::internal
