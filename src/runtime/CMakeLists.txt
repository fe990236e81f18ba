find_package(Eigen3 REQUIRED NO_MODULE)
graphc_layer(runtime USES plan emulator LIBRARIES Eigen3::Eigen ${CMAKE_DL_LIBS})
if(GRAPHC_SANITIZE MATCHES undefined AND CMAKE_CXX_COMPILER_ID MATCHES Clang)
  # The driver's C functions are called through our own declarations, whose types have other names.
  set_source_files_properties(device/cuda_device.cpp device/cuda_driver.cpp
                              PROPERTIES COMPILE_OPTIONS -fno-sanitize=function)
endif()
