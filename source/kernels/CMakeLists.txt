# The kernels that the runtime needs. Operators name theirs in ops/CMakeLists.txt.
target_sources(winnow_objects PRIVATE block_copy.cpp copy.cpp lines.cpp vector_target.cpp)

# x86: AVX-512, AVX2, SSE4 and plain code. Arm: NEON and SVE. The others differ too little from
# these to be worth their size and build time. The bits below HWY_AVX3 are its later variants.
target_compile_definitions(winnow_objects PRIVATE
  "WINNOW_DISABLED_TARGETS=(HWY_SSSE3|(HWY_AVX3-1)|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)"
  HWY_DISABLED_TARGETS=WINNOW_DISABLED_TARGETS)

# Highway's ChosenTarget::GetIndex finds the CPU's entry in a dispatch table, and its body depends
# on the file's targets. Where it is not inlined, as at -O0, the linker keeps one body per name.
# So each set of targets needs a name: a host's own, this one, and that of without_sve.hpp.
target_compile_definitions(winnow_objects PRIVATE GetIndex=winnow_target_index)

# Highway's loads and stores go through typed pointers, but elements are read by width, whatever
# type the host stored. GCC 12's own AVX-512 headers set off its uninitialised-value warnings.
target_compile_options(winnow_objects PRIVATE -fno-strict-aliasing
  $<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized -Wno-maybe-uninitialized>)

# With one instruction set, Highway is headers only. No kernel uses AES or PCLMUL, and unless it is
# told so, Highway gives plain code for an -march that lacks them, such as x86-64-v3 or haswell.
if(NOT WINNOW_WITH_DISPATCH)
  target_compile_definitions(winnow_objects PRIVATE HWY_COMPILE_ONLY_STATIC HWY_DISABLE_PCLMUL_AES)
endif()

# The compiler vectorises these two. It may compute both sides of a choice, and need not set errno;
# neither changes a result.
set_source_files_properties(arithmetic.cpp conversion.cpp TARGET_DIRECTORY winnow_objects
  PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_OPTIONS "-ftree-vectorize;-fno-trapping-math;-fno-math-errno")

# Kernels rely on lanes that wrap. x86's intrinsics do, but GCC's for NEON are plain signed
# arithmetic, which it assumes never overflows. One Apple build may be for several CPUs.
if(APPLE OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(winnow_objects PRIVATE -fwrapv)
endif()
