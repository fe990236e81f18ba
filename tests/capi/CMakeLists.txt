# These go through libgraphc_runtime.so itself, on the stand-in driver.
graphc_tests(capi graphc::runtime graphc_cuda graphc_frontend fake_cuda)
add_dependencies(capi_tests graphc fake_cuda_driver)

if(NOT GRAPHC_SANITIZE)
  add_test(NAME "capi: the C example builds against the install, and runs with only the runtime"
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_install.sh ${PROJECT_BINARY_DIR})
endif()
