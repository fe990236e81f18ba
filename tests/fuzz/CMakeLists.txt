add_library(graphc_fuzz_targets STATIC fuzzer/targets.cpp)
target_link_libraries(graphc_fuzz_targets PUBLIC graphc_driver graphc_testing)

graphc_tests(fuzz graphc_fuzz_targets)

if(GRAPHC_SANITIZE MATCHES fuzzer-no-link)
  add_executable(graphc_fuzzer fuzzer/main.cpp)
  target_link_libraries(graphc_fuzzer PRIVATE graphc_fuzz_targets)
  target_link_options(graphc_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
