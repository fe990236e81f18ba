# Benchmarks are built with the tests, and run by hand.
add_executable(emulator_benchmark emulator_benchmark.cpp)
target_link_libraries(emulator_benchmark PRIVATE graphc_emulator graphc_codegen)
