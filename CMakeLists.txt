cmake_minimum_required(VERSION 3.22)
project(graphc VERSION 1.1.0 LANGUAGES CXX
        DESCRIPTION "Compiles PaddlePaddle programs into fused, cached CUDA kernels")

option(GRAPHC_TESTS "Build the tests" ON)
option(GRAPHC_WERROR "Treat compiler warnings as errors" OFF)
set(GRAPHC_SANITIZE "" CACHE STRING "Value for -fsanitize, such as address,undefined or thread")

include(cmake/Toolchain.cmake)
include(cmake/Layers.cmake)

# A layer can include only the layers that it links, so this order is enforced by the build.
foreach(layer support shape tensor launch plan runtime cuda host capi
              program frontend graph ops kernel fusion codegen planner cache emulator check viz
              driver)
  add_subdirectory(src/${layer})
endforeach()
add_subdirectory(apps/graphc)
if(SKBUILD)
  add_subdirectory(apps/python)
else()
  include(cmake/Packaging.cmake)
endif()

if(GRAPHC_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
