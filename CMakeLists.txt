cmake_minimum_required(VERSION 3.22)
project(graphc VERSION 1.0.0 LANGUAGES CXX
        DESCRIPTION "Compiles PaddlePaddle programs into fused, cached CUDA kernels")

option(GRAPHC_TESTS "Build the tests" ON)
option(GRAPHC_WERROR "Treat compiler warnings as errors" OFF)
set(GRAPHC_SANITIZE "" CACHE STRING "Value for -fsanitize, such as address,undefined or thread")

include(cmake/Toolchain.cmake)
include(cmake/Layers.cmake)

# A layer can include only the layers that it links, so this order is enforced by the build.
foreach(layer support shape program frontend graph ops kernel fusion codegen cache plan emulator
              runtime viz driver)
  add_subdirectory(src/${layer})
endforeach()
add_subdirectory(apps/graphc)
include(cmake/Packaging.cmake)

if(GRAPHC_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
