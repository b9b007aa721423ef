# What the benchmark times from C. Nothing here is installed.
add_library(winnow_bench_native MODULE native/floor.cpp native/llama_chain.cpp native/session.cpp
  native/yolo_loop.cpp)
set_target_properties(winnow_bench_native PROPERTIES PREFIX "" SUFFIX .so)
find_package(Threads REQUIRED)
target_link_libraries(winnow_bench_native PRIVATE winnow_static hwy::hwy Threads::Threads)
winnow_target_defaults(winnow_bench_native)
# The floor is the best that the measuring machine can do, so it gets that machine's widest vectors.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CMAKE_CROSSCOMPILING)
  set_source_files_properties(native/floor.cpp PROPERTIES COMPILE_OPTIONS -march=native)
  set_source_files_properties(native/yolo_loop.cpp PROPERTIES
    COMPILE_OPTIONS "-O3;-ffast-math;-march=native")
endif()

add_executable(winnow_bench_tiny native/tiny.cpp native/allocation_count.cpp)
target_link_libraries(winnow_bench_tiny PRIVATE winnow_static hwy::hwy)
winnow_target_defaults(winnow_bench_tiny)

# The hand-written loops are in x86 intrinsics. They are built for AVX2 and for this machine.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CMAKE_CROSSCOMPILING AND TARGET hwy::hwy_contrib)
  function(winnow_bench_loops name)
    add_library(${name} MODULE loops/loop.cpp loops/arg_max_rows.cpp loops/counting.cpp
      loops/indices.cpp loops/planes.cpp loops/sort.cpp loops/top_k.cpp)
    set_target_properties(${name} PROPERTIES PREFIX "" SUFFIX .so)
    target_link_libraries(${name} PRIVATE hwy::hwy_contrib hwy::hwy)
    winnow_target_defaults(${name})
    target_compile_options(${name} PRIVATE -O3 -mavx2 -mfma -mf16c -mbmi -mbmi2 ${ARGN})
  endfunction()
  winnow_bench_loops(winnow_bench_loops_avx2 -march=haswell -mtune=skylake)
  winnow_bench_loops(winnow_bench_loops_native -march=native -mprefer-vector-width=512)
endif()
