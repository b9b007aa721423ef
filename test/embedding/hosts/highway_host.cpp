// Code with a dispatch table of its own. A program holds several copies of this file, each with
// its own name for PART and its own targets. Each prints the one it reaches, and the one it should.
#include <cstdio>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "../test/embedding/hosts/highway_host.cpp"  // From source/.
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

namespace PART::HWY_NAMESPACE {

int64_t target() { return HWY_TARGET; }

}  // namespace PART::HWY_NAMESPACE

#if HWY_ONCE
namespace PART {

HWY_EXPORT(target);

[[gnu::constructor]] void report() {
  const int64_t usable = hwy::SupportedTargets() & HWY_TARGETS;
  // Better targets have lower bits.
  const int64_t best = usable != 0 ? usable & -usable : HWY_STATIC_TARGET;
  std::printf("%s %s\n", hwy::TargetName(HWY_DYNAMIC_DISPATCH(target)()), hwy::TargetName(best));
}

}  // namespace PART

[[gnu::weak]] int main() {}
#endif
