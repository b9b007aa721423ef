cmake_minimum_required(VERSION 3.24)
project(count_above C)

find_package(winnow REQUIRED)

# Winnow's headers alone: nothing of it is linked.
add_library(count_above MODULE count_above.c)
target_include_directories(count_above PRIVATE
  $<TARGET_PROPERTY:winnow::winnow,INTERFACE_INCLUDE_DIRECTORIES>)
