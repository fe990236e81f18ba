graphc_tests(cache_cli graphc_cache graphc_codegen)
add_dependencies(cache_cli_tests graphc fake_cuda_driver)

add_library(system_authority MODULE system_authority/system_authority.cpp)
target_link_libraries(system_authority PRIVATE ${CMAKE_DL_LIBS})
target_compile_options(system_authority PRIVATE -fno-builtin)
add_dependencies(cache_cli_tests system_authority)
