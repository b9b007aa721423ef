// Included before Highway, this makes a file's kernels use NEON on CPUs that have SVE.
#pragma once

#ifndef __ARM_FEATURE_SVE
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (WINNOW_DISABLED_TARGETS | HWY_SVE)
#endif
