# Benchmarks are built with the tests, and run by hand.
add_executable(emulator_benchmark emulator_benchmark.cpp)
target_link_libraries(emulator_benchmark PRIVATE graphc_emulator graphc_codegen)

# Runs other compilers' PTX, for tests/oracles and scripts/bench.
add_executable(run_ptx run_ptx.cpp)
target_link_libraries(run_ptx PRIVATE graphc_check)

add_library(idle_driver MODULE idle_driver.cpp)
add_executable(runtime_benchmark runtime_benchmark.cpp)
target_link_libraries(runtime_benchmark PRIVATE graphc_capi)
target_compile_definitions(runtime_benchmark PRIVATE IDLE_DRIVER="$<TARGET_FILE:idle_driver>")
add_dependencies(runtime_benchmark idle_driver)
