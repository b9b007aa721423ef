cmake_minimum_required(VERSION 3.24)
project(host C)

find_package(winnow REQUIRED)

# Winnow's headers alone: nothing of it is linked.
add_executable(host host.c)
target_include_directories(host PRIVATE
  $<TARGET_PROPERTY:winnow::winnow,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(host PRIVATE ${CMAKE_DL_LIBS})
