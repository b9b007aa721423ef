# winnow_schema gives its users flatbuffers' headers and two generated files, which pin flatc's
# exact version and so are never installed:
#   winnow_generated.h   the C++ accessors
#   winnow_schema.inc    the binary schema, as the body of a byte array
set(schema ${CMAKE_CURRENT_SOURCE_DIR}/winnow.fbs)
set(generated ${CMAKE_CURRENT_BINARY_DIR})

add_custom_command(
  OUTPUT ${generated}/winnow_generated.h ${generated}/winnow_schema.inc
  COMMAND flatbuffers::flatc --cpp --scoped-enums --cpp-std c++17 -o ${generated} ${schema}
  COMMAND flatbuffers::flatc --binary --schema --bfbs-comments -o ${generated} ${schema}
  COMMAND ${CMAKE_COMMAND} -DINPUT=${generated}/winnow.bfbs -DOUTPUT=${generated}/winnow_schema.inc
          -P ${PROJECT_SOURCE_DIR}/tools/cmake/embed_bytes.cmake
  DEPENDS ${schema} ${PROJECT_SOURCE_DIR}/tools/cmake/embed_bytes.cmake
  VERBATIM)
add_custom_target(winnow_schema_files
  DEPENDS ${generated}/winnow_generated.h ${generated}/winnow_schema.inc)

add_library(winnow_schema INTERFACE)
add_dependencies(winnow_schema winnow_schema_files)
target_include_directories(winnow_schema SYSTEM INTERFACE
  ${generated} $<TARGET_PROPERTY:flatbuffers::flatbuffers,INTERFACE_INCLUDE_DIRECTORIES>)
