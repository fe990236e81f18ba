# A libcuda.so.1 that forwards to the emulator, with a cuBLAS and a cuDNN that compute on the CPU.
# With their folder on LD_LIBRARY_PATH, graphc finds a "GPU".
function(stand_in target name version)
  add_library(${target} SHARED ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version}
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fake_driver)
endfunction()

file(GLOB driver_sources CONFIGURE_DEPENDS fake_driver/*.cpp)
stand_in(fake_cuda cuda 1 ${driver_sources})
target_link_libraries(fake_cuda PRIVATE graphc_emulator)
target_include_directories(fake_cuda INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
stand_in(fake_cublas cublas 13 fake_libraries/fake_cublas.cpp)
target_link_libraries(fake_cublas PRIVATE fake_cuda graphc_host)
stand_in(fake_cudnn cudnn 9 fake_libraries/fake_cudnn.cpp)
target_link_libraries(fake_cudnn PRIVATE fake_cuda graphc_cuda)
add_custom_target(fake_cuda_driver DEPENDS fake_cuda fake_cublas fake_cudnn)

graphc_tests(device graphc_check graphc_cuda graphc_codegen fake_cuda)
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
