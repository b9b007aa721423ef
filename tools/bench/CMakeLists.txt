# What the benchmark times from C. Nothing here is installed.
add_library(winnow_bench_native MODULE native/floor.cpp native/llama_chain.cpp native/session.cpp)
set_target_properties(winnow_bench_native PROPERTIES PREFIX "" SUFFIX .so)
find_package(Threads REQUIRED)
target_link_libraries(winnow_bench_native PRIVATE winnow_static Threads::Threads)
winnow_target_defaults(winnow_bench_native)
# The floor is the best that the measuring machine can do, so it gets that machine's widest vectors.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CMAKE_CROSSCOMPILING)
  set_source_files_properties(native/floor.cpp PROPERTIES COMPILE_OPTIONS -march=native)
endif()

add_executable(winnow_bench_tiny native/tiny.cpp native/allocation_count.cpp)
target_link_libraries(winnow_bench_tiny PRIVATE winnow_static)
winnow_target_defaults(winnow_bench_tiny)
