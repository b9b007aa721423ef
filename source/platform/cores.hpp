// How many cores this process can keep busy.
#pragma once

namespace winnow::internal {

// The cores that the calling thread may run on, or fewer if a CPU quota allows fewer.
int usable_core_count();

// The tightest CPU quota of this process's cgroup and its ancestors, in cores, rounded up; 0 if
// there is none. `root` stands before "/proc" and "/sys", and is empty but in tests.
int cgroup_core_limit(const char* root);

}  // namespace winnow::internal
