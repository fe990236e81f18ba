cmake_minimum_required(VERSION 3.16)
project(serve LANGUAGES C)

find_package(graphc REQUIRED)
add_executable(serve serve.c)
target_link_libraries(serve PRIVATE graphc::runtime)
