cmake_minimum_required(VERSION 3.24)
project(winnow VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Fast, exact selection operators behind a stable C ABI")

option(WINNOW_BUILD_SHARED "Build the shared library as well as the static one" ON)
option(WINNOW_BUILD_TOOLS "Build the command-line program and the demo" ${PROJECT_IS_TOP_LEVEL})
option(WINNOW_BUILD_TESTS "Build the tests" OFF)
option(WINNOW_BUILD_PYTHON "Build the Python extension module" OFF)
option(WINNOW_WITH_TBB "Run work on oneTBB's threads" ON)
option(WINNOW_WITH_DLOPEN "Load operator plugins with dlopen" ON)
option(WINNOW_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endif()

include(tools/cmake/dependencies.cmake)
include(tools/cmake/target_defaults.cmake)

add_subdirectory(schema)
add_subdirectory(source)
if(WINNOW_BUILD_TOOLS)
  add_subdirectory(tools/cli)
endif()
