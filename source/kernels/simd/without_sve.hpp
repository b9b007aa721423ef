// Included before Highway, this makes a file's kernels use NEON on CPUs that have SVE.
#pragma once

#ifndef __ARM_FEATURE_SVE
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (WINNOW_DISABLED_TARGETS | HWY_SVE)
// Other targets need another name for Highway's function; CMakeLists.txt says why.
#undef GetIndex
#define GetIndex winnow_target_index_without_sve
#endif
