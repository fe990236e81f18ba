find_package(Catch2 REQUIRED)
include(Catch)

file(GLOB testing_sources CONFIGURE_DEPENDS testing/*.cpp)
add_library(graphc_testing STATIC ${testing_sources})
target_include_directories(graphc_testing PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(graphc_testing PUBLIC graphc_tensor Catch2::Catch2)
# Test code is quicker to compile than to optimise; the code under test stays optimised.
target_compile_options(graphc_testing PUBLIC -O0)
set_source_files_properties(testing/locations.cpp PROPERTIES COMPILE_DEFINITIONS
  "GRAPHC_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";GRAPHC_BINARY_DIR=\"${PROJECT_BINARY_DIR}\"")

# graphc_tests(NAME libraries...) builds the .cpp files of the current folder as NAME_tests.
function(graphc_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE graphc_testing ${ARGN})
  catch_discover_tests(${name}_tests TEST_PREFIX "${name}: "
                       PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED:" TIMEOUT 1200)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
