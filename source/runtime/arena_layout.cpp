// The largest tenant is placed first, each at the lowest offset that is free throughout its life.
// That usually needs no more than the tenants of the fullest step, but takes quadratic time, so a
// long graph is laid out a window at a time.
#include "runtime/arena_layout.hpp"

#include "base/arithmetic.hpp"

namespace winnow::internal {
namespace {

constexpr size_t kWindow = 1024;

int64_t end_of(const Tenant& tenant) {
  return checked_add(tenant.offset, round_up(tenant.size, kCacheLine));
}

// `placed` is sorted by offset, and stays so.
void place(Tenant& tenant, Vector<Tenant>& placed) {
  tenant.offset = 0;
  for (const Tenant& other : placed) {
    if (other.last_step < tenant.first_step || other.first_step > tenant.last_step) continue;
    if (other.offset - tenant.offset >= tenant.size) break;
    tenant.offset = std::max(tenant.offset, end_of(other));
  }
  placed.insert(std::ranges::upper_bound(placed, tenant.offset, {}, &Tenant::offset), tenant);
}

// The earlier tenants that a window must avoid. Neighbours that are in the way of all its tenants
// become one, which keeps the list short when very many tensors are alive.
void list_obstacles(const Vector<Tenant>& alive, int last_start, Vector<Tenant>& obstacles) {
  obstacles.clear();
  for (const Tenant& tenant : alive) {
    Tenant* previous = obstacles.empty() ? nullptr : &obstacles.back();
    if (previous != nullptr && end_of(*previous) == tenant.offset &&
        std::min(previous->last_step, tenant.last_step) >= last_start) {
      previous->size = end_of(tenant) - previous->offset;
    } else {
      obstacles.push_back(tenant);
    }
  }
}

}  // namespace

int64_t lay_out_arena(std::span<Tenant> tenants, const Allocator& allocator) {
  Vector<Tenant> alive(allocator);
  Vector<Tenant> placed(allocator);
  Vector<Tenant*> by_size(allocator);
  int64_t size = 0;
  for (size_t first = 0; first < tenants.size(); first += kWindow) {
    const std::span window = tenants.subspan(first, std::min(kWindow, tenants.size() - first));
    std::erase_if(alive, [&](const Tenant& old) { return old.last_step < window[0].first_step; });
    std::ranges::make_heap(alive, {}, &Tenant::offset);
    std::ranges::sort_heap(alive, {}, &Tenant::offset);
    list_obstacles(alive, window.back().first_step, placed);

    by_size.clear();
    for (Tenant& tenant : window) by_size.push_back(&tenant);
    const auto goes_first = [](const Tenant* a, const Tenant* b) {
      return a->size != b->size ? a->size > b->size : a < b;
    };
    std::ranges::make_heap(by_size, goes_first);
    std::ranges::sort_heap(by_size, goes_first);
    for (Tenant* tenant : by_size) {
      place(*tenant, placed);
      size = std::max(size, tenant->offset + tenant->size);
      alive.push_back(*tenant);
    }
  }
  return size;
}

}  // namespace winnow::internal
