# winnow_graph_json reads and writes graphs as JSON, for the command line and the Python package.
# Either may be built without the other. Its users link one of Winnow's libraries, and one of
# FlatBuffers'.
if(TARGET winnow_graph_json)
  return()
endif()

set(schema ${PROJECT_SOURCE_DIR}/schema/winnow.fbs)
set(schema_text ${CMAKE_CURRENT_BINARY_DIR}/winnow_schema_text.inc)
set(embed_bytes ${CMAKE_CURRENT_LIST_DIR}/embed_bytes.cmake)
add_custom_command(
  OUTPUT ${schema_text}
  COMMAND ${CMAKE_COMMAND} -DINPUT=${schema} -DOUTPUT=${schema_text} -P ${embed_bytes}
  DEPENDS ${schema} ${embed_bytes}
  VERBATIM)

set(cli ${PROJECT_SOURCE_DIR}/tools/cli)
add_library(winnow_graph_json STATIC EXCLUDE_FROM_ALL
  ${cli}/json_faults.cpp
  ${cli}/json_reader.cpp
  ${cli}/json_writer.cpp
  ${cli}/number_text.cpp
  ${cli}/schema_field.cpp
  ${cli}/text.cpp
  ${schema_text})
target_include_directories(winnow_graph_json
  PUBLIC ${cli} ${PROJECT_SOURCE_DIR}/include PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(winnow_graph_json PRIVATE winnow_schema)
winnow_target_defaults(winnow_graph_json)
target_compile_options(winnow_graph_json PRIVATE $<$<CONFIG:Release>:-O1> $<$<CONFIG:Sanitize>:-O0>)
