# Programs that use an installed Winnow the way hosts do.
cmake_minimum_required(VERSION 3.24)
project(hosts C CXX)

find_package(winnow REQUIRED COMPONENTS static)
find_package(TBB REQUIRED)
find_package(Threads REQUIRED)

add_library(job STATIC job.c)
target_include_directories(job PUBLIC
  $<TARGET_PROPERTY:winnow::winnow,INTERFACE_INCLUDE_DIRECTORIES>)

function(add_host name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE job ${ARGN})
endfunction()

add_host(dlpack dlpack.c winnow::winnow)
add_host(few_threads few_threads.cpp winnow::winnow TBB::tbb ${CMAKE_DL_LIBS})
add_host(forking forking.c winnow::winnow Threads::Threads)
add_host(hooks hooks.c winnow::winnow)
add_host(linked_plugin "linked_plugin.c;${PLUGIN_SOURCE}" winnow::static)
add_host(plain_shared plain.c winnow::winnow)
add_host(plain_static plain.c winnow::static)
add_host(reload reload.c ${CMAKE_DL_LIBS})
add_host(tbb_host tbb_host.cpp winnow::winnow TBB::tbb)
add_host(tbb_lifetime tbb_lifetime.cpp winnow::winnow TBB::tbb)

add_library(module MODULE module.c)
target_link_libraries(module PRIVATE winnow::static)
target_link_options(module PRIVATE LINKER:--exclude-libs,ALL)
