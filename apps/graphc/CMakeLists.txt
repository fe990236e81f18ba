find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(graphc ${sources})
set_target_properties(graphc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(graphc PRIVATE graphc_driver CLI11::CLI11)
# process_setup.cpp says why.
target_link_options(graphc PRIVATE LINKER:--export-dynamic-symbol=signal)
