# A libcuda.so.1 that forwards to the emulator. With its folder on LD_LIBRARY_PATH, graphc finds a
# "GPU".
add_library(fake_cuda_driver SHARED fake_driver/fake_driver.cpp)
target_link_libraries(fake_cuda_driver PRIVATE graphc_emulator)
set_target_properties(fake_cuda_driver PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fake_driver)

graphc_tests(device graphc_runtime graphc_codegen)
add_dependencies(device_tests fake_cuda_driver)

# Where a toolkit is installed, our declarations are compared with its header and its stub library.
set(toolkits ENV CUDA_HOME ENV CUDA_PATH ENV CONDA_PREFIX /usr/local/cuda)
find_path(CUDA_HEADER_FOLDER cuda.h PATHS ${toolkits} PATH_SUFFIXES include)
find_file(CUDA_STUB_DRIVER stubs/libcuda.so PATHS ${toolkits} PATH_SUFFIXES lib64 lib)
if(CUDA_HEADER_FOLDER)
  target_include_directories(device_tests SYSTEM PRIVATE ${CUDA_HEADER_FOLDER})
endif()
if(CUDA_STUB_DRIVER)
  target_compile_definitions(device_tests PRIVATE CUDA_STUB_DRIVER="${CUDA_STUB_DRIVER}")
endif()
