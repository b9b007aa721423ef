# Both targets stand on the public headers alone, and their users link one of Winnow's libraries.
# They run once for each model, so they are compiled for a short build rather than for speed.
function(winnow_add_onnx_library target)
  add_library(${target} STATIC EXCLUDE_FROM_ALL ${ARGN})
  winnow_target_defaults(${target})
  target_include_directories(${target} PUBLIC . ${PROJECT_SOURCE_DIR}/include)
  target_compile_options(${target} PRIVATE -O0 -ffunction-sections)
endfunction()

# One node, without protobuf.
winnow_add_onnx_library(winnow_onnx_translation element_types.cpp translation.cpp)
