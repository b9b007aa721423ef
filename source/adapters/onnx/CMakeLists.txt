# Both targets stand on the public headers alone, and their users link one of Winnow's libraries.
# They run once for each model, so they are compiled for a short build rather than for speed.
function(winnow_add_onnx_library target)
  add_library(${target} STATIC EXCLUDE_FROM_ALL ${ARGN})
  winnow_target_defaults(${target})
  target_include_directories(${target} PUBLIC . ${PROJECT_SOURCE_DIR}/include)
  target_compile_options(${target} PRIVATE -O0 -ffunction-sections)
endfunction()

# Translating and cutting a graph that someone has parsed, without protobuf.
winnow_add_onnx_library(winnow_onnx_translation
  assembly.cpp
  cut.cpp
  element_types.cpp
  empty_batches.cpp
  layer_rules.cpp
  learned_layers.cpp
  obstacles.cpp
  outline.cpp
  translation.cpp)

# Whole models. ONNX's own CMake package would bring its checker and shape inference too, which
# refuse opsets newer than themselves; the protobuf classes read any.
if(WINNOW_WITH_ONNX)
  find_package(Protobuf QUIET)
  find_path(WINNOW_ONNX_INCLUDE_DIR onnx/onnx-ml.pb.h)
  find_library(WINNOW_ONNX_PROTO_LIBRARY onnx_proto)
endif()
if(WINNOW_WITH_ONNX AND Protobuf_FOUND AND WINNOW_ONNX_INCLUDE_DIR AND WINNOW_ONNX_PROTO_LIBRARY)
  winnow_add_onnx_library(winnow_onnx
    model/external_data.cpp
    model/functions.cpp
    model/graph_reader.cpp
    model/head_file.cpp
    importer.cpp
    model/model_file.cpp
    model/rank_inference.cpp
    model/signatures.cpp
    model/tensor_data.cpp
    model/type_inference.cpp)
  target_include_directories(winnow_onnx SYSTEM PRIVATE ${WINNOW_ONNX_INCLUDE_DIR})
  target_compile_definitions(winnow_onnx PRIVATE ONNX_ML=1 ONNX_NAMESPACE=onnx)
  target_link_libraries(winnow_onnx PRIVATE
    winnow_onnx_translation ${WINNOW_ONNX_PROTO_LIBRARY} protobuf::libprotobuf)
else()
  if(WINNOW_WITH_ONNX)
    message(STATUS "Winnow: no ONNX import, for want of libonnx-dev or libprotobuf-dev")
  endif()
  winnow_add_onnx_library(winnow_onnx importer_absent.cpp)
endif()
