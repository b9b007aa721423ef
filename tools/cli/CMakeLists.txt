# The .npy reader and writer, which need nothing of the library but its header.
add_library(winnow_npy STATIC input_file.cpp npy.cpp)
target_include_directories(winnow_npy PUBLIC . ${PROJECT_SOURCE_DIR}/include)
winnow_target_defaults(winnow_npy)
