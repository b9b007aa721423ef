cmake_minimum_required(VERSION 3.24)
project(engine C)

find_package(winnow REQUIRED)
find_package(Threads REQUIRED)

add_executable(engine engine.c)
target_link_libraries(engine PRIVATE winnow::winnow Threads::Threads)
