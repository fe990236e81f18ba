# Apart from the other device tests, which would find the stand-ins in place of NVIDIA's libraries.
graphc_tests(libraries graphc_cuda graphc_host)
if(CUDA_HEADER_FOLDER)
  target_include_directories(libraries_tests SYSTEM PRIVATE ${CUDA_HEADER_FOLDER})
endif()
