# Built from a few of the driver's files rather than all of it, so that it is quick to build with
# -DGRAPHC_SANITIZE=thread.
graphc_tests(kernel_compiler graphc_cache graphc_codegen graphc_plan)
foreach(name kernel_compiler kernel_entry key_difference miss_explanation toolchain)
  target_sources(kernel_compiler_tests PRIVATE ${PROJECT_SOURCE_DIR}/src/driver/caching/${name}.cpp)
endforeach()
target_include_directories(kernel_compiler_tests PRIVATE ${PROJECT_BINARY_DIR}/layers/driver)
foreach(name source_hash generator_hash)
  graphc_source_hash(kernel_compiler_tests ${name} src/codegen/*)
endforeach()
