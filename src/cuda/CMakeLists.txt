graphc_layer(cuda USES runtime LIBRARIES ${CMAKE_DL_LIBS})
if(GRAPHC_SANITIZE MATCHES undefined AND CMAKE_CXX_COMPILER_ID MATCHES Clang)
  # The driver's C functions are called through our own declarations, whose types have other names.
  target_compile_options(graphc_cuda PRIVATE -fno-sanitize=function)
endif()
