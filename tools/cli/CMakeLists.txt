# The .npy reader and writer, which need nothing of the library but its header.
add_library(winnow_npy STATIC input_file.cpp npy.cpp)
target_include_directories(winnow_npy PUBLIC . ${PROJECT_SOURCE_DIR}/include)
winnow_target_defaults(winnow_npy)

set(schema ${PROJECT_SOURCE_DIR}/schema/winnow.fbs)
set(schema_text ${CMAKE_CURRENT_BINARY_DIR}/winnow_schema_text.inc)
set(embed_bytes ${PROJECT_SOURCE_DIR}/tools/cmake/embed_bytes.cmake)
add_custom_command(
  OUTPUT ${schema_text}
  COMMAND ${CMAKE_COMMAND} -DINPUT=${schema} -DOUTPUT=${schema_text} -P ${embed_bytes}
  DEPENDS ${schema} ${embed_bytes}
  VERBATIM)

add_executable(winnow_cli
  attribute_text.cpp
  bench.cpp
  convert.cpp
  graph_file.cpp
  inspect.cpp
  interrupt.cpp
  json_faults.cpp
  json_reader.cpp
  json_writer.cpp
  main.cpp
  number_text.cpp
  operands.cpp
  ops.cpp
  output_files.cpp
  run.cpp
  scalar.cpp
  schema_field.cpp
  tensor_text.cpp
  text.cpp
  ${schema_text})
set_target_properties(winnow_cli PROPERTIES OUTPUT_NAME winnow)
target_include_directories(winnow_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(winnow_cli PRIVATE
  winnow_onnx winnow::winnow winnow_npy winnow_schema flatbuffers::flatbuffers CLI11::CLI11)
winnow_target_defaults(winnow_cli)
# The work is done in the library. Optimising this target further, and CLI11 at all, only slows the
# build, and makes GCC 12 warn falsely of overlap inside std::string.
target_compile_options(winnow_cli PRIVATE $<$<CONFIG:Release>:-O1> $<$<CONFIG:Sanitize>:-O0>)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
winnow_precompile(winnow_cli ${CMAKE_CURRENT_SOURCE_DIR}/schema_field.hpp)
