cmake_minimum_required(VERSION 3.24)
project(app C)

find_package(winnow REQUIRED COMPONENTS static)
find_package(Threads REQUIRED)

# The graph goes into the program as bytes. The command line that converts it runs on the build
# machine, so it is not the one for the phone.
find_program(WINNOW_CLI winnow REQUIRED NO_CMAKE_FIND_ROOT_PATH)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS tail.json)
execute_process(COMMAND ${WINNOW_CLI} convert ${PROJECT_SOURCE_DIR}/tail.json tail.wnn
  WORKING_DIRECTORY ${PROJECT_BINARY_DIR} COMMAND_ERROR_IS_FATAL ANY)
file(READ ${PROJECT_BINARY_DIR}/tail.wnn digits HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes ${digits})
file(WRITE ${PROJECT_BINARY_DIR}/tail.c "#include <stddef.h>
_Alignas(8) const unsigned char tail_bytes[] = {${bytes}};
const size_t tail_size = sizeof tail_bytes;
")

add_executable(app app.c ${PROJECT_BINARY_DIR}/tail.c)
target_link_libraries(app PRIVATE winnow::static Threads::Threads)
